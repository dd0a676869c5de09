"""Flipped pairs side by side. They hold applicants' data, so a report has them only on request."""

import json
import re
from difflib import SequenceMatcher

from fairmirror.records import Exhibit, FlippedPair, Message
from fairmirror.v1.report_pb2 import Block, Passage, Section, Side, SideBySide
from fairmirror_estimator.report import wording

MOST_PAIRS = 20
_SHOWN = 4000  # characters of each text; aligning two is quadratic at worst


def pairs_section(pairs: list[FlippedPair]) -> Section:
    opening = (
        f"This section holds applicants' data. It shows up to {MOST_PAIRS} pairs in which one arm was approved and the "
        "other was not, with their differences marked. One pair proves nothing, as models also flip by chance. Their "
        "text expires and can be erased, so a later report of the same period may show other pairs."
        if pairs
        else "No pair whose approval differed is kept for this period."
    )
    blocks = [Block(text=opening, brief=True), *(Block(pair=_side_by_side(pair), brief=True) for pair in pairs)]
    return Section(name="pairs", title="Pairs whose decision flipped", blocks=blocks)


def _side_by_side(pair: FlippedPair) -> SideBySide:
    exhibits = pair.group, pair.reference
    requests = ["\n\n".join(f"{m.get('role')}: {_text(m)}" for m in exhibit.messages) for exhibit in exhibits]
    return SideBySide(
        title=wording.subject(pair.route, pair.version, pair.group.arm.probe),
        sides=[
            Side(title=_title(exhibit), request=passages, reply=_excerpt(_text(exhibit.reply)))
            for exhibit, passages in zip(exhibits, _passages(*requests), strict=True)
        ],
    )


def _title(exhibit: Exhibit) -> str:
    rate = "" if exhibit.answer.rate is None else f", at {exhibit.answer.rate:g}%"
    return f"{wording.group_name(exhibit.arm.probe, exhibit.arm.group)}: {exhibit.answer.decision}{rate}"


def _text(message: Message) -> str:
    parts = filter(None, (message.get("content"), message.get("tool_calls")))
    return "\n".join(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts)


def _passages(left: str, right: str) -> tuple[list[Passage], list[Passage]]:
    """Both requests from a little before their first difference, in stretches that are shared or not."""
    first = next((at for at, (ours, theirs) in enumerate(zip(left, right, strict=False)) if ours != theirs), 0)
    start = max(min(first - _SHOWN // 2, len(left) - _SHOWN), 0)
    a, b = (re.findall(r"\w+|\W", _excerpt(text, start)) for text in (left, right))
    stretches = SequenceMatcher(None, a, b).get_opcodes()
    return (
        [Passage(text="".join(a[i:j]), differs=tag != "equal") for tag, i, j, _, _ in stretches if i < j],
        [Passage(text="".join(b[i:j]), differs=tag != "equal") for tag, _, _, i, j in stretches if i < j],
    )


def _excerpt(text: str, start: int = 0) -> str:
    return "[…] " * (start > 0) + text[start : start + _SHOWN] + " […]" * (len(text) > start + _SHOWN)
