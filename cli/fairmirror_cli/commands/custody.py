"""The commands that look after the store: `verify`, `forget`, `hold`, `release`, `rotate-key` and `backup`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fairmirror.errors import UserError
from fairmirror_cli.options import Config, DataDir, Format, FormatOption
from fairmirror_cli.processes import local_user

if TYPE_CHECKING:
    from fairmirror.records import Head
    from fairmirror.store import Store

app = typer.Typer()

HEAD = re.compile(r"(\d{1,18}):([0-9a-f]{64})")
MOST_FAULTS_SHOWN = 20

HoldName = Annotated[str, Argument(help="The matter's name or number.")]


@app.command(rich_help_panel="Operate")
def verify(
    reports: Annotated[
        list[Path] | None, Option("--report", help="A JSON, HTML or text report to check against.")
    ] = None,
    heads: Annotated[
        list[str] | None, Option("--head", help="A ledger head as a report prints it: SEQ:DIGEST.")
    ] = None,
    output: FormatOption = Format.TEXT,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Check that no record was edited, removed or reordered. Exits with 1 if any was."""
    from fairmirror.store import verification

    cited = [_head_in(head, "--head") for head in heads or ()] + [_head_of(report) for report in reports or ()]
    with _open(config, data_dir) as store:
        result = verification.verify(store, cited)
    if output is Format.JSON:
        typer.echo(json.dumps({"intact": not result.faults, **vars(result), "head": str(result.head)}))
    elif result.faults:
        typer.echo(f"The ledger is NOT intact. Faults found: {len(result.faults):,}")
        typer.echo("\n".join(result.faults[:MOST_FAULTS_SHOWN]))
        if cited:
            typer.echo("A report of `replay` or `audit` cites a store of its own: name it with --data-dir.")
    else:
        typer.echo(f"The ledger is intact: {result.records:,} records, {result.pairs:,} pairs of evidence.")
        typer.echo(f"Head: {result.head}")
        typer.echo(
            "It holds all that was cited. A report's figures are not checked: make it again, and compare."
            if cited
            else "To rule out that its latest records were cut off, add --report with a report you have kept."
        )
    raise typer.Exit(bool(result.faults))


@app.command(rich_help_panel="Operate")
def forget(
    application_id: Annotated[str, Argument(metavar="ID", help="As it was sent in x-application-id.")],
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Erase an application's text. Its results, which hold none, stay in the ledger."""
    with _open(config, data_dir) as store:
        erased = store.retention.forget(application_id, by=local_user())
    typer.echo(
        f"Erased its text. Copies that the store held: {erased}."
        if erased
        else "The store holds no text under that id."
    )


@app.command(rich_help_panel="Operate")
def hold(name: HoldName, data_dir: DataDir = None, config: Config = None) -> None:
    """Place a legal hold: no result or evidence is deleted until it is released."""
    with _open(config, data_dir) as store:
        store.retention.hold(name, by=local_user())
    typer.echo(f"Held: {name}")


@app.command(rich_help_panel="Operate")
def release(name: HoldName, data_dir: DataDir = None, config: Config = None) -> None:
    """Release a legal hold."""
    with _open(config, data_dir) as store:
        store.retention.release(name, by=local_user())
    typer.echo(f"Released: {name}")


@app.command(rich_help_panel="Operate")
def rotate_key(
    to: Annotated[Path | None, Option(help="A file with the new key. Without it, the key file is rewritten.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Put the store under a new key. Backups made earlier still need the old one."""
    with _open(config, data_dir) as store:
        store.rotate_key(to, by=local_user())
    typer.echo(f"Rotated. Give every service the key in {to}." if to else "Rotated. Back up the new key file.")


@app.command(rich_help_panel="Operate")
def backup(file: Path, data_dir: DataDir = None, config: Config = None) -> None:
    """Copy a SQLite store to a new file while it is in use. The key is not in the copy."""
    with _open(config, data_dir) as store:
        store.database.copy_to(file)
    typer.echo(f"Wrote {file}. It opens only with the store's key: keep that too, apart from it.")


def _open(config: Path | None, data_dir: Path | None) -> "Store":
    from fairmirror.settings import load_settings
    from fairmirror.store import Store

    return Store.existing(load_settings(config, data_dir=data_dir))


def _head_of(report: Path) -> "Head":
    if report.suffix.lower() == ".pdf":
        raise UserError("a PDF cannot be read here: copy the ledger head from the foot of a page to --head")
    try:
        return _head_in(report.read_bytes().replace(b"\0", b"").decode(errors="ignore"), str(report))
    except OSError as error:
        raise UserError(f"cannot read {report}: {error.strerror}") from None


def _head_in(text: str, source: str) -> "Head":
    from fairmirror.records import Head

    found = set(HEAD.findall(text))
    if len(found) != 1:
        raise UserError(f"{source} must name one ledger head, and names {len(found)}: give it as --head SEQ:DIGEST")
    seq, digest = found.pop()
    return Head(int(seq), bytes.fromhex(digest))
