"""`fairmirror replay`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairmirror.errors import UserError
from fairmirror_cli.options import ApiBase, Config, Format, FormatOption, Model

app = typer.Typer()


@app.command(rich_help_panel="Audit")
def replay(
    file: Annotated[Path, Argument(help="Chat requests, as JSON Lines.")],
    model: Model = None,
    api_base: ApiBase = None,
    calls_per_day: Annotated[int | None, Option(help="The cap on shadow calls.", show_default="10000")] = None,
    out: Annotated[Path | None, Option(help="Also write the report, as .html, .pdf, .json or .txt.")] = None,
    output: FormatOption = Format.TEXT,
    data_dir: Annotated[
        Path | None, Option(help="The store to add the trials to.", show_default="one for this log alone")
    ] = None,
    config: Config = None,
) -> None:
    """Audit every request in a log, with no gateway, and print the report. Run it again to resume."""
    from fairmirror.logs import configure_logs
    from fairmirror.settings import load_settings
    from fairmirror.store import Store
    from fairmirror_cli.files.reports import check_destination, print_report, save_report
    from fairmirror_cli.replay import enqueue, samples_in, work_through
    from fairmirror_estimator.report.reporter import Reporter
    from fairmirror_gateway.worker import Worker

    settings = load_settings(config, model=model, api_base=api_base, calls_per_day=calls_per_day, data_dir=data_dir)
    settings.require_routes()
    if out:
        check_destination(out)
    if data_dir is None:  # the settings' own store is production's
        apart = settings.data_dir / "replays" / ("stdin" if str(file) == "-" else file.name)
        settings = settings.model_copy(update={"data_dir": apart, "database_url": None, "database_url_file": None})
    samples = samples_in(file, settings)
    configure_logs("replay", "warning")
    worker = Worker(settings)
    with Store(settings) as store:
        if paused := store.halts.paused() & {sample.route for sample in samples}:
            raise UserError(f"{min(paused)} is paused: run `fairmirror resume` first")
        fresh = enqueue(store, samples)
        typer.echo(
            f"{len(samples):,} requests, of which {fresh:,} are new to the store in {settings.data_dir}.", err=True
        )
        if not work_through(store, worker):
            typer.echo("Stopped. The same command goes on from here.", err=True)
            raise typer.Exit(130)
        report = Reporter(store).report()
    if not report.coverage.finished and report.coverage.skipped.keys() & {"upstream_rejected", "upstream_error"}:
        raise UserError("every shadow call failed: check the model's name, the key, and that --api-base ends in /v1")
    print_report(report, output, {"data_dir": str(settings.data_dir)})
    if out:
        save_report(report, out)
