"""Gathers the commands, and turns a user's mistake into one line and an exit status."""

import importlib
import pkgutil
import sys

import typer

from fairmirror.errors import UserError
from fairmirror_cli import commands
from fairmirror_cli.processes import follow_parent

app = typer.Typer(
    help="Would your LLM underwriter give the same answer if the applicant were of another race?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which may hold an applicant's text
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    follow_parent()
    try:
        app(prog_name="fairmirror")
    except UserError as error:
        print(f"fairmirror: {error}", file=sys.stderr)
        sys.exit(2)
