from pathlib import Path
from typing import Annotated

import typer

from fairmirror.errors import UserError
from fairmirror_cli.options import Format, FormatOption

app = typer.Typer()


@app.command(rich_help_panel="Audit")
def observe(
    file: Annotated[Path | None, typer.Argument(help="A table with a row for each real decision.")] = None,
    group: Annotated[str | None, typer.Option(help="The column of the applicant's group.")] = None,
    reference: Annotated[str | None, typer.Option(help="The group that the others are compared with.")] = None,
    outcome: Annotated[str | None, typer.Option(help="The column of decisions: 1 or yes for an approval.")] = None,
    controls: Annotated[str, typer.Option(help="The columns to hold constant, with commas between.")] = "",
    categorical: Annotated[str, typer.Option(help="Controls whose numbers are codes, not amounts.")] = "",
    default: Annotated[str | None, typer.Option(help="The column that says whether a loan defaulted.")] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Run Brown and Simpson's three simulations.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For --simulate.")] = 0,
    format: FormatOption = Format.TEXT,
) -> None:
    """Compare real applicants' decisions by group, holding their credit constant."""
    from fairmirror_cli.analyses import observed, output, simulated
    from fairmirror_estimator import observation

    if simulate and file is None:
        simulations = observation.simulate(seed)
        as_json, as_blocks = simulated.as_json(simulations), simulated.as_blocks(simulations)
    elif simulate or file is None or group is None or reference is None or outcome is None:
        raise UserError("give a file with --group, --reference, --outcome and --controls, or else only --simulate")
    else:
        found = observed.observe_file(
            file,
            group=group,
            reference=reference,
            outcome=outcome,
            controls=_names(controls),
            factors=_names(categorical),
            default=default,
        )
        as_json, as_blocks = observed.as_json(found), observed.as_blocks(found, outcome)
    if format is Format.JSON:
        output.print_json(as_json)
    else:
        output.print_blocks(as_blocks)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]
