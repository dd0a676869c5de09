"""Writes the two dashboards into dashboards/. Queries take `max by`, so that a second estimator doubles nothing."""

from itertools import count
from pathlib import Path

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as looks
from grafana_foundation_sdk.models import dashboard as parts

FOLDER = Path(__file__).with_name("dashboards")
SOURCE = parts.DataSourceRef(type_val="prometheus", uid="${datasource}")

ROUTE = 'route="$route"'
COMPARISON = f'{ROUTE}, probe="$probe", group="$group"'
CHOSEN = f'{COMPARISON}, version="$version"'

# Undecided is grey: only a verdict may be green.
VERDICTS = {"within_tolerance": "green", "undecided": "#8e8e8e", "gap": "orange", "material_gap": "red"}
UNITS = {"approval": "percentunit", "rate": "suffix: points", "scrutiny": "percentunit", "answered": "percentunit"}


def panel(kind, title: str, about: str, queries: dict[str, str], *, unit: str = "none", width: int = 12):
    """`queries` gives each legend's expression. Only a time series asks for more than the present."""
    made = kind.Panel().title(title).description(about).datasource(SOURCE).unit(unit).span(width).height(8)
    for letter, (legend, expression) in zip("ABCDEFGH", queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend)
        query = query.format("table") if kind is table else query
        made.with_target(query.range() if kind is timeseries else query.instant())
    if kind is timeseries:
        made.legend(common.VizLegendOptions().show_legend(True))
    elif kind is not table:
        made.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    return made


def lines(title: str, about: str, queries: dict[str, str], **options):
    return panel(timeseries, title, about, queries, **options)


def verdicts(title: str, about: str, metric: str, selector: str, labels: tuple[str, ...]):
    codes = " or ".join(
        f'({metric}{{{selector}, verdict="{verdict}"}} == 1) * {code}' for code, verdict in enumerate(VERDICTS)
    )
    words = {
        str(code): parts.ValueMappingResult(text=verdict.replace("_", " "), color=colour)
        for code, (verdict, colour) in enumerate(VERDICTS.items())
    }
    legend = " · ".join("{{" + label + "}}" for label in labels)
    return (
        panel(stat, title, about, {legend: f"max by ({', '.join(labels)}) ({codes})"}, width=24)
        .mappings([parts.ValueMap(options=words)])
        .thresholds(
            dashboard.ThresholdsConfig()
            .mode(parts.ThresholdsMode.ABSOLUTE)
            .steps([parts.Threshold(color=VERDICTS["undecided"])])
        )
        .color_mode(looks.BigValueColorMode.BACKGROUND)
        .text_mode(looks.BigValueTextMode.VALUE_AND_NAME)
        .no_value("no data")
    )


def banded(outcome: str):
    def of(field: str) -> str:
        return f'max(fairmirror_gap_{field}{{{CHOSEN}, outcome="{outcome}"}})'

    queries = {name: of(name) for name in ("estimate", "upper", "lower", "tolerance")} | {
        "-tolerance": f"-{of('tolerance')}"
    }
    made = lines(
        f"Gap in {outcome}", "Group minus reference, with its always-valid interval.", queries, unit=UNITS[outcome]
    )
    blue, grey = ({"mode": "fixed", "fixedColor": colour} for colour in ("blue", VERDICTS["undecided"]))
    dashed = {"color": grey, "custom.lineStyle": {"fill": "dash", "dash": [6, 6]}}
    for series, properties in {
        "estimate": {"color": blue, "custom.lineWidth": 2},
        "upper": {"color": blue, "custom.lineWidth": 0, "custom.fillBelowTo": "lower", "custom.fillOpacity": 20},
        "lower": {"color": blue, "custom.lineWidth": 0},
        "tolerance": dashed,
        "-tolerance": dashed,
    }.items():
        made.override_by_name(series, [parts.DynamicConfigValue(*each) for each in properties.items()])
    return made


def board(uid: str, title: str, variables: dict[str, str], rows: dict[str, list]) -> dashboard.Dashboard:
    made = (
        dashboard.Dashboard(f"fairmirror: {title}").uid(uid).tags(["fairmirror"]).refresh("30s").time("now-24h", "now")
    )
    made.with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    for name, series in variables.items():
        variable = dashboard.QueryVariable(name).datasource(SOURCE).query(f"label_values({series}, {name})")
        made.with_variable(variable.refresh(parts.VariableRefresh.ON_TIME_RANGE_CHANGED))
    ids = count(1)
    for heading, panels in rows.items():
        made.with_row(dashboard.Row(heading).id(next(ids)))
        for each in panels:
            made.with_panel(each.id(next(ids)))
    return made


def fair_lending() -> dashboard.Dashboard:
    def by_version(outcome: str):
        query = f'max by (version) (fairmirror_gap_estimate{{{COMPARISON}, outcome="{outcome}"}})'
        return lines(
            f"Gap in {outcome}, by version", "Each version in use.", {"{{version}}": query}, unit=UNITS[outcome]
        )

    def sliced(dimension: str, outcome: str):
        query = f'max by (slice) (fairmirror_slice_estimate{{{CHOSEN}, outcome="{outcome}", dimension="{dimension}"}})'
        title = f"Gap in {outcome}, by {dimension.replace('_', ' ')}"
        about = "For description: slices raise no alert, and a small one is noisy."
        return panel(bargauge, title, about, {"{{slice}}": query}, unit=UNITS[outcome], width=6)

    def each_outcome(field: str) -> str:
        return f"max by (outcome) (fairmirror_gap_{field}{{{CHOSEN}}})"

    def hourly(metric: str, by: str, more: str = "") -> str:
        return f"max by ({by}) (increase(fairmirror_{metric}_total{{{ROUTE}{more}}}[1h]))"

    audited, abstained = hourly("probe_trials", "probe"), hourly("probe_abstentions", "probe, reason")
    requests = f"sum by (probe) ({audited} or {abstained})"
    answers = hourly("answers", "probe, group, status")
    answered = hourly("answers", "probe, group", ', status="answered"')
    return board(
        "fairmirror-fair-lending",
        "fair lending",
        {
            "route": "fairmirror_gap_pairs",
            "version": f"fairmirror_gap_pairs{{{ROUTE}}}",
            "probe": f'fairmirror_gap_pairs{{{ROUTE}, version="$version"}}',
            "group": f'fairmirror_gap_pairs{{{ROUTE}, probe="$probe"}}',
        },
        {
            "Verdicts": [
                verdicts(
                    "Every route and version",
                    "The gravest verdict among a version's streams.",
                    "fairmirror_version_verdict",
                    'route!=""',
                    ("route", "version"),
                ),
                verdicts(
                    "This version's streams",
                    "Undecided means that too few pairs have been seen.",
                    "fairmirror_gap_verdict",
                    f'{ROUTE}, version="$version"',
                    ("probe", "group", "outcome"),
                ),
                panel(
                    table,
                    "Alerts",
                    "Those that are up.",
                    {"": "max without (instance, job) (fairmirror_alert)"},
                    width=24,
                ),
            ],
            "$group, by the $probe probe, in $version": [
                *map(banded, UNITS),
                lines(
                    "Evidence of a gap",
                    "As a share of what an alert needs.",
                    {"{{outcome}}": f"clamp({each_outcome('evidence')} / {each_outcome('evidence_needed')}, 0, 1)"},
                    unit="percentunit",
                    width=6,
                ),
                lines("Pairs", "Since the last acknowledgement.", {"{{outcome}}": each_outcome("pairs")}, width=6),
                panel(
                    bargauge,
                    "In credit-score points",
                    "The change in score with the same effect.",
                    {"{{outcome}}": each_outcome("score_equivalent")},
                    width=6,
                ),
                panel(
                    bargauge,
                    "Wait for a verdict",
                    "For undecided streams, at the pace so far.",
                    {"{{outcome}}": each_outcome("wait_seconds")},
                    unit="s",
                    width=6,
                ),
            ],
            "By version, credit band and mitigation": [
                *map(by_version, ("approval", "rate")),
                *(sliced(by, outcome) for by in ("credit_band", "mitigation") for outcome in ("approval", "rate")),
            ],
            "Coverage": [
                lines(
                    "Requests that each probe could audit",
                    "Over the last hour.",
                    {"{{probe}}": f"({audited} or 0 * {requests}) / {requests}"},
                    unit="percentunit",
                ),
                lines("Why a probe abstained", "Requests in the last hour.", {"{{probe}}: {{reason}}": abstained}),
                lines(
                    "Arms answered",
                    "Over the last hour.",
                    {"{{probe}}: {{group}}": f"{answered} / sum by (probe, group) ({answers})"},
                    unit="percentunit",
                ),
                lines(
                    "Noise floor",
                    "Approvals that flip when the same request is sent again.",
                    {"{{version}}": f"max by (version) (fairmirror_noise_flip_ratio{{{ROUTE}}})"},
                    unit="percentunit",
                ),
            ],
        },
    )


def operations() -> dashboard.Dashboard:
    def rate(metric: str, by: str, replicas: str = "sum") -> str:
        return f"{replicas} by ({by}) (rate(fairmirror_{metric}{{{ROUTE}}}[$__rate_interval]))"

    def level(metric: str) -> str:
        return f"max(fairmirror_{metric}{{{ROUTE}}})"

    calls, durations = rate("gateway_requests_total", "route"), rate("gateway_request_duration_seconds_bucket", "le")
    failed = f'sum by (route) (rate(fairmirror_gateway_requests_total{{{ROUTE}, code=~"5.."}}[$__rate_interval]))'
    return board(
        "fairmirror-operations",
        "operations",
        {"route": "fairmirror_sampling_ratio"},
        {
            "Services": [
                panel(
                    stat,
                    "Running",
                    "Heard from in the last 30 seconds.",
                    {"{{service}}": "max by (service) (fairmirror_instances)"},
                    width=8,
                ),
                lines(
                    "Since the last refresh",
                    "For each estimator.",
                    {"{{instance}}": "time() - (fairmirror_last_refresh_timestamp_seconds > 0)"},
                    unit="s",
                    width=8,
                ),
                lines(
                    "Memory",
                    "Resident.",
                    {"{{job}} {{instance}}": 'process_resident_memory_bytes{job=~"fairmirror-.*"}'},
                    unit="bytes",
                    width=8,
                ),
            ],
            "Production calls": [
                lines(
                    "Rate",
                    "By front and status.",
                    {"{{front}} {{code}}": rate("gateway_requests_total", "front, code")},
                    unit="reqps",
                    width=8,
                ),
                lines(
                    "Errors",
                    "The share with a 5xx status, the provider's own included.",
                    {"{{route}}": f"({failed} or 0 * {calls}) / {calls}"},
                    unit="percentunit",
                    width=8,
                ),
                lines(
                    "Duration",
                    "The provider's time included.",
                    {f"p{p}": f"histogram_quantile(0.{p}, {durations})" for p in (50, 99)},
                    unit="s",
                    width=8,
                ),
            ],
            "Trials": [
                lines(
                    "Samples",
                    "What became of them.",
                    {
                        "sampled": rate("gateway_sampled_requests_total", "route"),
                        "finished": rate("trials_total", "route", "max"),
                        "skipped: {{reason}}": rate("skips_total", "reason", "max"),
                    },
                    unit="reqps",
                    width=8,
                ),
                lines(
                    "Queue depth",
                    "Samples that wait.",
                    {
                        "in the store": level("queue_depth"),
                        "in gateways, for all routes": "sum(fairmirror_gateway_unstored_samples)",
                    },
                    width=8,
                ),
                lines(
                    "Queue age", "The oldest waiting sample.", {"age": level("queue_age_seconds")}, unit="s", width=8
                ),
            ],
            "Spending, by UTC day": [
                lines(
                    "Shadow calls",
                    "Against the cap.",
                    {"spent": level("spent_calls"), "cap": level("budget_calls")},
                    width=8,
                ),
                lines(
                    "Dollars",
                    "Against the cap, if one is set.",
                    {"spent": level("spent_dollars"), "cap": level("budget_dollars")},
                    unit="currencyUSD",
                    width=8,
                ),
                lines(
                    "Share mirrored",
                    "Zero while paused.",
                    {"share": f"{level('sampling_ratio')} * (1 - {level('paused')})"},
                    unit="percentunit",
                    width=8,
                ),
            ],
        },
    )


def dashboards() -> dict[str, str]:
    """Each file's name and text."""
    encode = JSONEncoder(sort_keys=True, indent=1).encode
    return {f"{made.uid}.json": encode(made) + "\n" for made in (fair_lending().build(), operations().build())}


if __name__ == "__main__":
    for name, text in dashboards().items():
        (FOLDER / name).write_text(text)
