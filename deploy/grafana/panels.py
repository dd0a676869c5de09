"""The kinds of panel that the dashboards are made of."""

from itertools import count

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as looks
from grafana_foundation_sdk.models import dashboard as parts

SOURCE = parts.DataSourceRef(type_val="prometheus", uid="${datasource}")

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


def banded(selector: str, outcome: str):
    def of(field: str) -> str:
        return f'max(fairmirror_gap_{field}{{{selector}, outcome="{outcome}"}})'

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
