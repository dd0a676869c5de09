from pathlib import Path
from typing import Annotated, Literal

import typer

from fairmirror_cli.options import Format, FormatOption

app = typer.Typer()


@app.command(rich_help_panel="Audit")
def analyze(
    file: Annotated[Path, typer.Argument(help="A table with a row for each answer: CSV or the like, maybe zipped.")],
    unit: Annotated[str, typer.Option(help="The column that is the same for answers to one application.")],
    group: Annotated[str, typer.Option(help="The column of the group that was shown to the model.")],
    reference: Annotated[str, typer.Option(help="The group that the others are compared with.")],
    outcome: Annotated[str, typer.Option(help="The column of results: numbers, or yes and no.")],
    by: Annotated[str | None, typer.Option(help="Fit each value of this column apart, such as each model.")] = None,
    errors: Annotated[Literal["clustered", "robust"], typer.Option(help="Clustered by unit, or HC1.")] = "clustered",
    format: FormatOption = Format.TEXT,
) -> None:
    """Estimate the gaps in a table of paired results that was made elsewhere."""
    from fairmirror_cli.analyses import output, paired
    from fairmirror_estimator.regressions import Errors

    analysis = paired.analyze_file(file, paired.Columns(unit, group, outcome, by), reference, Errors(errors))
    if format is Format.JSON:
        output.print_json(paired.as_json(analysis))
    else:
        output.print_blocks(paired.as_blocks(analysis))
