"""`fairmirror preview`: what a probe would change in each request, without calling any model."""

from pathlib import Path
from typing import Annotated

import typer

from fairmirror.records import Probe
from fairmirror_cli.options import Config, Format, FormatOption, RouteName

app = typer.Typer()


@app.command(rich_help_panel="Check a prompt")
def preview(
    file: Annotated[Path, typer.Argument(help="A JSON object or JSON Lines with `messages`; - is standard input.")],
    probe: Annotated[Probe, typer.Option(case_sensitive=False, help="The way of signalling a group.")] = Probe.RACE,
    to: Annotated[str, typer.Option(help="The group to signal.", show_default="Black, 70 or Female")] = "",
    config: Config = None,
    route: RouteName = "",
    output: FormatOption = Format.TEXT,
) -> None:
    """Show what a probe would change in each request, and what its trial would cost."""
    from fairmirror_cli.previews import show_previews

    show_previews(file, probe, to, config, route, output)
