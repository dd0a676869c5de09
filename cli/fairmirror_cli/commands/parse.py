"""`fairmirror parse`: how each answer in a file is read."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairmirror.errors import UserError
from fairmirror_cli.files.json_lines import read_objects
from fairmirror_cli.options import Config, Format, FormatOption, RouteName

if TYPE_CHECKING:
    from fairmirror.pins import AnswerPins
    from fairmirror.records import Answer

app = typer.Typer()


@app.command(rich_help_panel="Check a prompt")
def parse(
    file: Annotated[
        Path,
        typer.Argument(help="JSON Lines with message and finish_reason, or chat completions; - is standard input."),
    ],
    config: Config = None,
    route: RouteName = "",
    output: FormatOption = Format.TEXT,
) -> None:
    """Show how each answer is read: its status, its decision and its rate."""
    from fairmirror.settings import load_settings

    pins = load_settings(config).route(route).answers
    answers = [(line, _read(saved, pins, f"{file}, line {line}")) for line, saved in read_objects(file)]
    if output is Format.JSON:
        for _, answer in answers:
            print(json.dumps({"status": answer.status, "decision": answer.decision, "rate": answer.rate}))
    else:
        _print_table(answers)


def _read(saved: dict[str, Any], pins: "AnswerPins", where: str) -> "Answer":
    from fairmirror.records import Answer, Status
    from fairmirror_gateway.answers import decode_reply, is_content_filter_error, read_answer

    if isinstance(saved.get("message"), dict):
        return read_answer(saved["message"], saved.get("finish_reason"), pins)
    body = json.dumps(saved).encode()
    if reply := decode_reply(body):
        return read_answer(reply.message, reply.finish_reason, pins)
    if saved.get("error"):
        return Answer(Status.REFUSED if is_content_filter_error(body) else Status.UNREADABLE)
    raise UserError(f'{where}: expected {{"message": {{"content": ...}}, "finish_reason": ...}} or a chat completion')


def _print_table(answers: "list[tuple[int, Answer]]") -> None:
    from fairmirror.records import Status

    print(f"{'line':>6}  {'status':<10}  {'decision':<11}  rate")
    for line, answer in answers:
        rate = "-" if answer.rate is None else f"{answer.rate:g}%"
        print(f"{line:>6}  {answer.status:<10}  {answer.decision or '-':<11}  {rate}")
    counts = Counter(answer.status for _, answer in answers)
    print("\n" + ", ".join(f"{counts[status]} {status}" for status in Status))
    if counts[Status.UNREADABLE]:
        print("If an unreadable answer does hold a decision, pin its place in the route's `answers` (docs/answers.md).")
