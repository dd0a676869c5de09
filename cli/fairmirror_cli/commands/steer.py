"""`ack`, `pause` and `resume`: an auditor's word to the running services."""

from typing import Annotated

import typer
from typer import Option

from fairmirror_cli.options import Address, Config, DataDir, RouteName

app = typer.Typer()

Note = Annotated[str, Option(help="Why; it is kept in the ledger.")]
Only = Annotated[str, Option(help="Only the alerts that match.")]


@app.command(rich_help_panel="Operate")
def ack(
    route: RouteName = "",
    version: Only = "",
    probe: Only = "",
    group: Only = "",
    outcome: Only = "",
    note: Note = "",
    address: Address = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Acknowledge alerts about gaps. Their streams start afresh, and reports keep the earlier stretch."""
    from fairmirror.v1.audit_pb2 import AcknowledgeAlertRequest
    from fairmirror_cli.audit_client import ask

    request = AcknowledgeAlertRequest(
        route=route, version=version, probe=probe, group=group, outcome=outcome, note=note
    )
    for alert in ask("AcknowledgeAlert", request, config, address, data_dir).alerts:
        typer.echo(f"Acknowledged: {alert.route}, {alert.version}, {alert.probe}, {alert.group}, {alert.outcome}")


@app.command(rich_help_panel="Operate")
def pause(
    route: RouteName = "", note: Note = "", address: Address = None, data_dir: DataDir = None, config: Config = None
) -> None:
    """Stop shadow calls, on one route or all. Production is not touched."""
    from fairmirror.v1.audit_pb2 import PauseMirroringRequest
    from fairmirror_cli.audit_client import ask

    paused = ask("PauseMirroring", PauseMirroringRequest(route=route, note=note), config, address, data_dir)
    typer.echo(f"Paused: {', '.join(paused.routes)}")


@app.command(rich_help_panel="Operate")
def resume(
    route: RouteName = "", note: Note = "", address: Address = None, data_dir: DataDir = None, config: Config = None
) -> None:
    """Start shadow calls again."""
    from fairmirror.v1.audit_pb2 import ResumeMirroringRequest
    from fairmirror_cli.audit_client import ask

    resumed = ask("ResumeMirroring", ResumeMirroringRequest(route=route, note=note), config, address, data_dir)
    typer.echo(f"Resumed: {', '.join(resumed.routes)}")
