"""Writes the two dashboards into dashboards/. Queries take `max by`, so that a second estimator doubles nothing."""

from pathlib import Path

from grafana_foundation_sdk.builders import bargauge, dashboard, stat, table
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.panels import UNITS, banded, board, lines, panel, verdicts

FOLDER = Path(__file__).with_name("dashboards")

ROUTE = 'route="$route"'
COMPARISON = f'{ROUTE}, probe="$probe", group="$group"'
CHOSEN = f'{COMPARISON}, version="$version"'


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
                *(banded(CHOSEN, outcome) for outcome in UNITS),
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
                    {"{{role}}": "max by (role) (fairmirror_instances)"},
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
