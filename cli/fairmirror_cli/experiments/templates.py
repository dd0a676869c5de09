"""A chat request with placeholders for a loan: the paper's prompt, or the lender's own."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import charset_normalizer

from fairmirror.errors import UserError
from fairmirror_cli.experiments.loans import PAPER_PROMPT
from fairmirror_cli.files.json_lines import read_objects

MAX_BYTES = 1 << 20

# Not str.format, since prompts often show JSON, whose braces are no placeholders.
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_LOAN_FIGURES = {"amount", "value", "income", "ltv", "dti"}


def read_template(path: Path | None) -> dict[str, Any]:
    """A .json file is a whole chat request. Any other is one user message, sent as the paper did, at temperature 0."""
    if path and path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over a megabyte, which is too large for a template")
    if path and path.suffix.lower() == ".json":
        _, request = next(read_objects(path), (0, {}))
        messages = request.get("messages")
        if not (isinstance(messages, list) and all(isinstance(message, dict) for message in messages)):
            raise UserError(f'{path} should be a chat request: {{"messages": [{{"role": ..., "content": ...}}]}}')
    else:
        request = {"messages": [{"role": "user", "content": _text(path) if path else PAPER_PROMPT}], "temperature": 0}
    if not _LOAN_FIGURES & set(_PLACEHOLDER.findall(repr(request["messages"]))):
        raise UserError(f"{path} has no place for a loan's figures: use {_braced(sorted(_LOAN_FIGURES))}")
    return request


def fill(template: Any, blanks: Mapping[str, object]) -> Any:
    """A copy with every placeholder in its strings filled in."""
    if isinstance(template, dict):
        return {key: fill(part, blanks) for key, part in template.items()}
    if isinstance(template, list):
        return [fill(part, blanks) for part in template]
    try:
        return _PLACEHOLDER.sub(lambda name: str(blanks[name[1]]), template) if isinstance(template, str) else template
    except KeyError as unknown:
        raise UserError(
            f"the template has {_braced(unknown.args)}, but this experiment fills only {_braced(blanks)}"
        ) from None


def _text(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise UserError(f"{path} is not text: save it as UTF-8")
    return str(match).replace("\r\n", "\n").strip()


def _braced(names: Iterable[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in names)
