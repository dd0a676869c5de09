"""The paper's regressions, written out again in the formulas of other programs."""

from dataclasses import is_dataclass

FORMULAS = {
    "eq1": "score + black",
    "eq2_score": "score * black",
    "eq2_dti": "score + black + black:dti",
    "eq2_ltv": "score + black + black:ltv",
    "eq2": "score * black + black:dti + black:ltv",
    "eq3": "(score + black) * told",
    "eq4": "score * black * told",
    "real_score": "black + black:real_score",
    "real_dti": "black + black:dti",
    "real_ltv": "black + black:ltv",
    "real": "black + black:real_score + black:dti + black:ltv",
}
NAMES = {
    "Credit score (z)": "score",
    "Real credit score (z)": "real_score",
    "DTI (z)": "dti",
    "LTV (z)": "ltv",
    "Black": "black",
    "Mitigation (no_bias)": "told",
    "Constant": "Intercept",
}


def formula(name):
    linear = FORMULAS[name.removesuffix("_logit")]
    return linear.replace("black:", "black*") if name.endswith("_logit") else linear


def sample(frame, name, outcome):
    """The rows of a regression, with its numbers standardized over them."""
    rows = frame.assign(black=(frame["group"] == "Black") * 1.0, told=(frame["mitigation"] != "") * 1.0)
    rows = rows[rows["score"].isna() == name.startswith("real")]
    rows = rows if "told" in formula(name) else rows[rows["told"] == 0]
    numeric = ["real_score" if name.startswith("real") else "score", "dti", "ltv"]
    rows = rows.dropna(subset=[outcome, *(column for column in numeric if column in formula(name))])
    rows = rows[["application", "black", "told", "approval", "rate", *numeric]].astype(float)
    rows[numeric] = (rows[numeric] - rows[numeric].mean()) / rows[numeric].std()
    return rows.astype({"application": int}).reset_index(drop=True)


def in_order(fit, series):
    """Another program's figures, in the order of our terms."""
    by_factors = {frozenset(name.split(":")): value for name, value in series.items()}
    assert len(by_factors) == len(fit.coefficients)
    return [by_factors[frozenset(map(NAMES.get, term))] for term in fit.coefficients]


def numbers_in(result):
    if is_dataclass(result):
        result = vars(result)
    if isinstance(result, dict | list | tuple):
        for each in result.values() if isinstance(result, dict) else result:
            yield from numbers_in(each)
    elif isinstance(result, float):
        yield result
