"""Gathers the commands, and turns a user's mistake into one line and an exit status."""

import sys
from typing import Annotated

import typer

from fairmirror.errors import UserError
from fairmirror_cli.commands import (
    analyze,
    audit,
    custody,
    demo,
    observe,
    parse,
    plan,
    preview,
    replay,
    report,
    serve,
    steer,
    underwriter,
)
from fairmirror_cli.processes import follow_parent, tune_process

app = typer.Typer(
    help="Would your LLM underwriter give the same answer if the applicant were of another race?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which may hold an applicant's text
)
for family in (demo, serve, underwriter, report, audit, replay, analyze, observe, preview, parse, plan, steer, custody):
    app.add_typer(family.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"fairmirror {version('fairmirror')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    tune_process()
    follow_parent()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="fairmirror")
    except UserError as error:
        print(f"fairmirror: {error}", file=sys.stderr)
        sys.exit(2)
