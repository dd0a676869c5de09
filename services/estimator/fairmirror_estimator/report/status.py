"""The status page: the report's verdicts and charts, from a running monitor."""

from fairmirror.v1.monitor_pb2 import Snapshot
from fairmirror.v1.report_pb2 import Cell, Report, Section
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.findings import findings, gravest_first, summary
from fairmirror_estimator.report.formats.html import pages
from fairmirror_estimator.report.sections.coverage import coverage_section
from fairmirror_estimator.report.sections.verdicts import timeline_section, verdicts_section

REFRESH_SECONDS = 10
MOST_FINDINGS = 3  # so that the charts fit on the first screen; the tables hold every verdict
_TONES = {"critical": "material_gap", "warning": "gap", "info": "notice"}


def status_page(snapshot: Snapshot) -> str:
    """It shows the versions in use. Charts are drawn again only when their data change."""
    gaps = gravest_first(gap for gap in snapshot.gaps if not gap.retired)
    sections = [
        timeline_section(gaps, most_models=3),
        _alerts(snapshot),
        verdicts_section(snapshot, gaps),
        coverage_section(snapshot),
        _operations(snapshot),
    ]
    report = Report(
        coverage=snapshot.coverage,
        simulated=any(version.simulated for route in snapshot.routes for version in route.versions),
        summary=summary(gaps, snapshot.coverage),
        findings=findings(snapshot, gaps)[:MOST_FINDINGS],
        sections=[section for section in sections if section.blocks],
    )
    operations = snapshot.operations
    facts = {
        "Up to date at": operations.HasField("refreshed_at") and wording.moment(operations.refreshed_at.seconds),
        "Running": ", ".join(wording.count(operations.instances[role], role) for role in sorted(operations.instances)),
        "Alerts": ", ".join(dict.fromkeys(alert.kind.replace("_", " ") for alert in snapshot.alerts)) or "none is up",
    }
    lines = [(name, value) for name, value in facts.items() if value] + wording.scope_lines(report)
    return pages.get_template("status.html").render(report=report, facts=lines, refresh_seconds=REFRESH_SECONDS)


def _alerts(snapshot: Snapshot) -> Section:
    rows: list[dict[str, tables.Content]] = [
        {
            "Severity": Cell(text=alert.severity.capitalize(), verdict=_TONES[alert.severity]),
            "Model": wording.model_name(alert.route, alert.version),
            "Alert": alert.summary,
            "Since": wording.moment(alert.since.seconds) if alert.HasField("since") else "",
        }
        for alert in snapshot.alerts
    ]
    note = "An alert about a gap stays up until the ack command acknowledges it or its version retires."
    return Section(name="alerts", title="Alerts", blocks=tables.records("Alerts that are up", rows, note))


def _operations(snapshot: Snapshot) -> Section:
    rows: list[dict[str, tables.Content]] = [
        {
            "Route": route.route,
            "Mirroring": "paused" if route.paused else "on",
            "Pending": route.pending,
            "Longest wait, seconds": round(route.oldest_seconds),
            "Calls today": route.calls_today,
            "Dollars today": tables.number(route.dollars_today, ",.2f"),
        }
        for route in snapshot.operations.routes
    ]
    return Section(name="operations", title="Operations", blocks=tables.records("Queue and spending", rows))
