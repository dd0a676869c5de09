"""`fairmirror report`."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from fairmirror.errors import UserError
from fairmirror_cli.options import Address, Config

app = typer.Typer()


class ReportFormat(StrEnum):
    TEXT = "text"
    FULL = "full"
    JSON = "json"
    HTML = "html"
    PDF = "pdf"
    CSV = "csv"


def _moment(written: str) -> datetime:
    try:
        moment = datetime.fromisoformat(written)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise typer.BadParameter("give a date or time such as 2026-04-01 or 2026-04-01T09:30-05:00") from None


def _time_option(help: str) -> Any:
    return typer.Option(parser=_moment, metavar="TIME", help=help)


@app.command(rich_help_panel="Audit")
def report(
    format: Annotated[
        ReportFormat | None,
        typer.Option(
            help="text is the findings, full is every table too, and csv is the answers behind them.",
            show_default="by the ending of --out, or text",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this file, not to standard output.")] = None,
    route: Annotated[str, typer.Option(help="Only this route.")] = "",
    version: Annotated[str, typer.Option(help="Only this version.")] = "",
    since: Annotated[datetime | None, _time_option("The start of the period; UTC unless it has an offset.")] = None,
    until: Annotated[datetime | None, _time_option("The end of the period, which is not part of it.")] = None,
    pairs: Annotated[bool, typer.Option("--pairs", help="Show flipped pairs, which hold applicants' data.")] = False,
    observational: Annotated[bool, typer.Option(help="Compare real applicants, where callers sent a race.")] = True,
    robust: Annotated[bool, typer.Option("--robust", help="The paper's robust errors, not clustered ones.")] = False,
    data_dir: Annotated[Path | None, typer.Option(help="Read the store in this folder, with no server.")] = None,
    address: Address = None,
    config: Config = None,
) -> None:
    """Report on the gaps that have been measured."""
    from fairmirror.v1.audit_pb2 import GetReportRequest
    from fairmirror_cli.audit_client import ask
    from fairmirror_cli.files.reports import ENDINGS, format_of, write_file

    format = format or ReportFormat(format_of(out, ENDINGS | {".csv": "csv"}) if out and out.suffix else "text")
    if format is ReportFormat.PDF and out is None and sys.stdout.isatty():
        raise UserError("a PDF needs a file: add --out report.pdf")
    request = GetReportRequest(
        route=route,
        version=version,
        # A PDF is printed here, since a server seldom has a browser.
        format=ReportFormat.HTML if format is ReportFormat.PDF else format,
        with_pairs=pairs,
        without_observational=not observational,
        robust=robust,
    )
    if since:
        request.since.FromDatetime(since)
    if until:
        request.until.FromDatetime(until)
    content = ask("GetReport", request, config, address, data_dir).rendered
    if format is ReportFormat.PDF:
        from fairmirror_estimator.report.formats.pdf import print_to_pdf

        content = print_to_pdf(content.decode())
    if out:
        write_file(out, content, private=pairs or format is ReportFormat.CSV)
        typer.echo(f"Wrote {out}", err=True)
    else:
        typer.echo(content, nl=False)
