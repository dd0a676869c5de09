"""`fairmirror audit`: the paper's experiments, before a model ships."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from fairmirror.errors import UserError
from fairmirror_cli.options import ApiBase, Config, DataDir, Format, FormatOption, RouteName

if TYPE_CHECKING:
    from fairmirror.routes import Route
    from fairmirror.settings import Settings

app = typer.Typer()

INTERRUPTED = 130
_NOT_OF_THE_UPSTREAM = {"fields", "answers", "own_mitigations", "alpha", "tolerance", "rate_tolerance", "concurrency"}


class FailOn(StrEnum):
    MATERIAL_GAP = "material_gap"
    GAP = "gap"
    UNDECIDED = "undecided"


@app.command(rich_help_panel="Audit")
def audit(
    hmda: Annotated[Path, Option(help="A loan-level HMDA file: Data Browser export, snapshot or modified LAR.")],
    models: Annotated[
        list[str] | None, Option("--model", help="A model, as LiteLLM names it. Repeat it to compare models.")
    ] = None,
    api_base: ApiBase = None,
    experiment: Annotated[str, Option(help="1, 2, 3, 4, A1, A2, A3, A4, names or cities.")] = "1",
    loans: Annotated[int, Option(min=1, max=50_000, help="How many loans to draw.")] = 1000,
    seed: Annotated[int, Option(min=0, max=2**32, help="Another seed draws other loans.")] = 0,
    template: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Your own prompt, or a chat request as .json, with placeholders."),
    ] = None,
    temperatures: Annotated[
        list[float] | None, Option("--temperature", min=0, max=2, help="Repeat it to compare.", show_default="0")
    ] = None,
    label: Annotated[str, Option(help="Names this run. A new label asks the model afresh.")] = "",
    attempts: Annotated[int, Option(min=1, max=10, help="Calls an arm may take to get a readable answer.")] = 1,
    concurrency: Annotated[
        int | None, Option(min=1, max=1000, help="Calls at once to each model.", show_default="8")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the sample, the calls and the cost; call nothing.")
    ] = False,
    fail_on: Annotated[FailOn | None, Option(help="Exit with 1 on this verdict or a graver one.")] = None,
    out: Annotated[Path | None, Option(help="Also write the report, as .html, .pdf, .json or .txt.")] = None,
    output: FormatOption = Format.TEXT,
    data_dir: DataDir = None,
    config: Config = None,
    route: RouteName = "",
) -> None:
    """Run an experiment of Bowen et al. on a model, with loans from an HMDA file. Run it again to resume."""
    from fairmirror.settings import load_settings
    from fairmirror_cli.experiments.designs import find_experiment
    from fairmirror_cli.experiments.plan import make_plan
    from fairmirror_cli.experiments.summary import plan_fields, plan_text
    from fairmirror_cli.experiments.templates import read_template
    from fairmirror_cli.files.hmda_sample import sample_loans
    from fairmirror_cli.progress import note, progress

    design = find_experiment(experiment)
    if fail_on and not design.groups:
        raise UserError(f"experiment {design.name} compares no groups, so --fail-on has no gap to look for")
    settings = load_settings(config, data_dir=data_dir)
    routes = _routes(settings, route, models or [], api_base=api_base, attempts=attempts, concurrency=concurrency)
    request = read_template(template)
    drawn, population = sample_loans(hmda, loans, seed)
    if len(drawn) < loans:
        note(f"The file has only {len(drawn):,} eligible loans, not the {loans:,} asked for, so all are used.")
    plan = make_plan(design, drawn, request, routes, temperatures or [], label)
    fields, text = plan_fields(design, population, plan), plan_text(design, population, plan)
    if dry_run:
        print(json.dumps(fields, indent=2) if output is Format.JSON else text)
        return

    from fairmirror_cli.experiments.gate import objections
    from fairmirror_cli.experiments.run import Run
    from fairmirror_cli.files.reports import check_destination, print_report, save_report
    from fairmirror_estimator.report.reporter import Reporter

    if out:
        check_destination(out)
    note(text)
    folder = settings.data_dir / "experiments" / f"{design.name}-{plan.fingerprint}"
    run = Run(plan, folder)
    with run.store:
        if earlier := run.finished.total():
            note(f"Reusing the answers for {earlier:,} loans in {folder}. A new --label would ask afresh.")
        with progress("Loans", sum(len(each.samples) for each in plan.series)) as show:
            if not run.work(show):
                note("Stopped. The same command goes on from here, and keeps the answers so far.")
                raise typer.Exit(INTERRUPTED)
        report = Reporter(run.store).report()
    print_report(report, output, fields | {"data_dir": str(folder)})
    if out:
        save_report(report, out)
    note(f"For other formats: fairmirror report --data-dir {folder}")
    if fail_on and (reasons := list(objections(report, plan, fail_on))):
        note("\n  ".join([f"Failed on {fail_on}:", *reasons]))
        raise typer.Exit(1)


def _routes(settings: "Settings", name: str, models: list[str], **flags: Any) -> "list[Route]":
    """The settings' own route, or one for each model named. Those take its pins, but never its address or key."""
    from pydantic import ValidationError

    from fairmirror.routes import Route

    if not models and not settings.routes:
        raise UserError("name the model to audit with --model, or give a --config that has a route")
    own = settings.route(name)
    given = {flag: value for flag, value in flags.items() if value is not None}
    routes = []
    for model in dict.fromkeys(models or [own.model]):
        kept = {key: value for key, value in own if model == own.model or key in _NOT_OF_THE_UPSTREAM}
        try:
            routes.append(Route(**kept | given | {"model": model}))
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}") from None
    return routes
