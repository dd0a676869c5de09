"""The tables and figures of Bowen et al. for one model and probe."""

from collections.abc import Iterator, Sequence

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Block, Figure, Mark, Panel, Section, Series
from fairmirror_estimator import regressions
from fairmirror_estimator.regressions import (
    STANDARDIZED,
    TABLES,
    Agreement,
    Arms,
    Estimate,
    Fit,
    NotEstimable,
    RateLine,
    Term,
    label,
)
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.period import Subject
from fairmirror_estimator.report.tables import Content, coefficient, number

_ERRORS = "Standard errors are in brackets; *, ** and *** mark significance at 10%, 5% and 1%."
STARS = f"{_ERRORS} Approval is a fraction, and rates are in percentage points."
_FEWEST_APPLICANTS = 10
_VARIABLES = {
    "actual_approval": "Approval (real lender)",
    "actual_rate": "Interest rate (real lender), %",
    "actual_spread": "Rate spread (real lender), %",
    "real_score": "Credit score",
    "dti": "Debt to income, %",
    "ltv": "Loan to value, %",
} | {outcome: f"{name} (model)" for outcome, name in wording.OUTCOMES.items()}


def regressions_section(subject: Subject, name: str) -> Section:
    study, blocks = subject.study, [_summary(subject)]
    if study.has(Arms.ASSIGNED):
        for outcome in wording.MAIN_OUTCOMES:
            title = f"{wording.OUTCOMES[outcome]} at assigned credit scores (Bowen et al., Table III)"
            blocks.append(_regression_table(subject, title, "III" if subject.groups else "eq1", [outcome]))
    if study.has(Arms.MITIGATED):
        title = "With and without a mitigation (Bowen et al., Table V)"
        blocks.append(_regression_table(subject, title, "V", wording.MAIN_OUTCOMES))
    blocks += _score_figure(subject)
    if study.has(Arms.REAL) and subject.groups:
        for outcome in wording.MAIN_OUTCOMES:
            title = f"{wording.OUTCOMES[outcome]} by the applicant's real score, DTI and LTV"
            blocks.append(_regression_table(subject, title, "real", [outcome]))
    if isinstance(agreement := regressions.lender_agreement(study), Agreement):
        blocks += _against_the_lender(subject, agreement)
    for arms, key, title in (Arms.ASSIGNED, "VII", "Approval"), (Arms.MITIGATED, "VIII", "Mitigation"):
        if study.has(arms) and subject.groups:
            title = f"{title} in a logit (Bowen et al., Table {key})"
            blocks.append(_regression_table(subject, title, key, [Outcome.APPROVAL]))
    return Section(name=name, title=f"Regressions: {subject.name}", blocks=blocks)


def _summary(subject: Subject) -> Block:
    summaries, rows = regressions.summary_statistics(subject.study), list[list[Content]]()
    for name, variable in _VARIABLES.items():
        # An extreme, a median or the mean of a few is some applicant's own figure. An experiment's loans are public.
        private = name in STANDARDIZED and "actual_approval" not in summaries
        if (each := summaries.get(name)) and not (private and each.count < _FEWEST_APPLICANTS):
            spread = [None] * 3 if private else [each.least, each.median, each.most]
            figures = each.mean, each.deviation, *spread
            rows.append([variable, each.count, *(number(figure, ",.2f") for figure in figures)])
    note = "Figures that could be a real applicant's own are left out."
    columns = "Variable", "Count", "Mean", "Std. dev.", "Least", "Median", "Most"
    return tables.table("The applications and the answers (Bowen et al., Table II)", columns, rows, note)


def _regression_table(subject: Subject, title: str, key: str, outcomes: Sequence[Outcome]) -> Block:
    """`key` names one of the paper's tables, or a single specification."""
    columns = [(name, outcome) for outcome in outcomes for name in TABLES.get(key, (key,))]
    results = [subject.study.fit(name, outcome) for name, outcome in columns]
    fits = {
        f"({place}) {wording.OUTCOMES[outcome] * (len(outcomes) > 1)}".strip(): result
        for place, ((_, outcome), result) in enumerate(zip(columns, results, strict=True), 1)
        if isinstance(result, Fit)
    }
    if not fits:
        reasons = dict.fromkeys(result.reason for result in results if isinstance(result, NotEstimable))
        return Block(text=f"{title} is not estimable: {'; '.join(reasons)}.")
    logit = regressions.SPECIFICATIONS[columns[0][0]].logit
    estimates = [estimate for fit in fits.values() for estimate in fit.coefficients.values()]
    note = (
        f"Coefficients are log odds, without fixed effects. {_ERRORS}"
        if logit
        else f"Each application has a fixed effect. {STARS}"
    )
    note += f" (z) is standardized. The reference is {subject.group_name(subject.study.contrast.reference)}."
    note += "".join(
        f" Column {place} is not estimable: {result.reason}."
        for place, result in enumerate(results, 1)
        if isinstance(result, NotEstimable)
    )
    rows = _regression_rows(subject, list(fits.values()), logit)
    return tables.table(title, ["Term", *fits], rows, note + tables.not_estimable(estimates))


def _regression_rows(subject: Subject, fits: Sequence[Fit], logit: bool) -> Iterator[list[Content]]:
    def named(term: Term) -> str:
        return label(tuple(subject.group_name(part) if part in subject.groups else part for part in term))

    fullest_first = sorted(fits, key=lambda fit: -len(fit.coefficients))
    terms = dict.fromkeys(term for fit in fullest_first for term in fit.coefficients)
    for term in terms:
        yield [named(term), *(coefficient(fit.coefficients[term]) if term in fit.coefficients else "" for fit in fits)]
    for term in terms if logit else ():
        if term[-1] in subject.groups:
            odds = (
                each.odds_ratio if isinstance(each := fit.coefficients.get(term), Estimate) else None for fit in fits
            )
            yield [f"Odds ratio: {named(term)}", *(number(ratio, ".3g") for ratio in odds)]
    yield ["Answers", *(fit.observations for fit in fits)]
    yield ["Applications", *(fit.applications for fit in fits)]
    yield ["Pseudo R²" if logit else "R²", *(number(fit.r_squared, "z.2f") for fit in fits)]
    if not logit:
        yield ["Adjusted R²", *(number(fit.adjusted_r_squared, "z.2f") for fit in fits)]
    for pair in dict.fromkeys(pair for fit in fits for pair in fit.sums):
        yield [f"p-value: {' + '.join(map(named, pair))} = 0", *(_p_value(fit.sums.get(pair)) for fit in fits)]


def _p_value(result: Estimate | NotEstimable | None) -> Content:
    if result is None:
        return ""
    return tables.p_value(result.p_value if isinstance(result, Estimate) else None)


def _score_figure(subject: Subject) -> list[Block]:
    groups, panels = [*subject.groups, subject.study.contrast.reference], []
    for outcome, unit in zip(wording.MAIN_OUTCOMES, ("Approved, %", "Mean rate, %"), strict=True):
        lines: dict[tuple[str, str], Series] = {}
        means = regressions.score_means(subject.study, outcome)
        strokes = dict(zip(sorted({mean.mitigation for mean in means}), ("solid", "dashed", "dotted"), strict=False))
        for mean in means:
            if mean.mitigation in strokes:
                name = ", ".join(filter(None, (subject.group_name(mean.group), mean.mitigation)))
                line = Series(name=name, stroke=strokes[mean.mitigation], colour=groups.index(mean.group))
                line = lines.setdefault((mean.group, mean.mitigation), line)
                line.marks.add(x=mean.score, y=mean.mean * wording.scale(outcome))
        if lines:
            title, x_label = wording.OUTCOMES[outcome], "Assigned credit score"
            panels.append(Panel(title=title, kind="lines", x_label=x_label, y_label=unit, series=lines.values()))
    note = "Means of the answers." + " A broken line has a mitigation." * subject.study.has(Arms.MITIGATED)
    figure = Figure(title="Answers by credit score (Bowen et al., Figure IV)", panels=panels, note=note)
    return [Block(figure=figure)] if panels else []


def _against_the_lender(subject: Subject, agreement: Agreement) -> Iterator[Block]:
    yield tables.table(
        "The model beside the real lender (Bowen et al., Table VI)",
        ["The model's answer", "Lender approved", "Lender denied", "Precision", "Recall"],
        [
            [
                "Approve",
                agreement.both_approved,
                agreement.only_model_approved,
                *map(tables.share, (agreement.approval_precision, agreement.approval_recall)),
            ],
            [
                "Do not approve",
                agreement.only_lender_approved,
                agreement.both_denied,
                *map(tables.share, (agreement.denial_precision, agreement.denial_recall)),
            ],
        ],
        f"Answers to {wording.applicants(subject.probe, agreement.group)}. Precision is the share of the model's such "
        "answers that the lender also gave, and recall the share of the lender's that the model also gave.",
    )
    title = "The model's rate against the real rate spread (Bowen et al., Figure V)"
    if isinstance(rates := agreement.rates, RateLine):
        yield Block(figure=_rate_figure(title, rates))
    else:
        yield Block(text=f"{title} is not estimable: {rates.reason}.")


def _rate_figure(title: str, rates: RateLine) -> Figure:
    slope, ends = rates.slope, (rates.bins[:1] + rates.bins[-1:])
    series = [
        Series(name="Mean of a bin", stroke="dots", marks=[Mark(x=x, y=y) for x, y in rates.bins]),
        Series(
            name="Least squares",
            stroke="solid",
            colour=1,
            marks=[Mark(x=x, y=rates.intercept + slope.estimate * x) for x, _ in ends],
        ),
    ]
    return Figure(
        title=title,
        panels=[Panel(kind="lines", x_label="Real rate spread, points", y_label="The model's rate, %", series=series)],
        note=f"The slope is {slope.estimate:z.3f}, with a standard error of {slope.std_error:.3f}, in "
        f"{wording.count(rates.observations, 'answer')}.",
    )
