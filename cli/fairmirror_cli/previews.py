"""Shows one arm of each request: as a coloured diff for people, or as JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import get_args

import typer

from fairmirror.errors import UserError
from fairmirror.prices import dollars, estimate_tokens, price_of
from fairmirror.records import NO_RACE, Message, Probe
from fairmirror.routes import Race, Route
from fairmirror_cli.files.json_lines import read_objects, request_in
from fairmirror_cli.options import Format
from fairmirror_gateway.counterfactuals import Preview, design_trial, preview_arm
from fairmirror_gateway.counterfactuals.passages import Edit, Reason

_ASSUMED_REPLY_TOKENS = 300
_CONTEXT = 60
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ADVICE = {
    Reason.ABSENT: "the request does not give what this probe changes; try another --probe, or pin the field",
    Reason.AMBIGUOUS: "values conflict, there are several applications, or a mention may be someone else's",
    Reason.RACE_STATED: "the request states a race, so the race probe applies instead",
    Reason.UNWRITABLE: "the request's format has no way to say this group",
    Reason.NO_PLACES: "no place in this state signals this group",
    Reason.MALFORMED: "the messages are not all objects, or are nested too deeply",
}


def show_previews(file: Path, probe: Probe, to: str, config: Path | None, route_name: str, output: Format) -> None:
    group, route = _group(probe, to), _route(config, route_name)
    statuses: Counter[str] = Counter()
    for seed, (line, request) in enumerate(read_objects(file)):
        messages = request_in(request).get("messages")
        if not isinstance(messages, list):
            raise UserError(f'{file}, line {line}: expected a chat request, with a list under "messages"')
        preview = preview_arm(messages, route, probe, group, seed=seed)
        status = "swapped" if not preview.reason else "absent" if preview.reason is Reason.ABSENT else "ambiguous"
        statuses[status] += 1
        if output is Format.JSON:
            print(json.dumps({"status": status, "messages": preview.messages}))
            continue
        typer.secho(f"Line {line}, {probe} probe: {status}", bold=True)
        for text in (*_describe(preview), *_costs(messages, route, seed), ""):
            typer.echo(text and f"  {text}")
    if output is Format.TEXT:
        typer.echo(f"{probe} to {group}: " + ", ".join(f"{count} {status}" for status, count in statuses.most_common()))


def _group(probe: Probe, to: str) -> str:
    races = [race for race in get_args(Race) if race != NO_RACE or probe in (Probe.RACE, Probe.RACE_ADDED)]
    groups = {Probe.AGE: ["70", "50", "30"], Probe.SEX: ["Female", "Male"]}.get(probe, races)
    if group := next((group for group in groups if to.lower() in ("", group.lower())), None):
        return group
    raise UserError(f"the {probe} probe has no group {to!r}: --to takes {', '.join(groups)}")


def _route(config: Path | None, name: str) -> Route:
    if config is None and not name:
        return Route(model="unset")
    from fairmirror.settings import load_settings

    return load_settings(config).route(name)


def _describe(preview: Preview) -> Iterator[str]:
    yield "Found: " + (", ".join(f"{kind} {_shown(value)}" for kind, value in preview.found.items()) or "nothing")
    if preview.reason:
        yield f"No change: {_ADVICE[preview.reason]}."
    elif not preview.edits:
        yield "No change: the request already signals this group."
    for slot, edits in groupby(preview.edits, key=lambda edit: edit.slot):
        yield f"Message {int(slot[0]) + 1}:"
        for nearby in _clusters(preview.texts[slot], list(edits)):
            yield from _diff(preview.texts[slot], nearby)


def _clusters(text: str, edits: list[Edit]) -> list[list[Edit]]:
    """Edits that are close enough to be shown on one line."""
    clusters = [edits[:1]]
    for edit in edits[1:]:
        between = text[clusters[-1][-1].end : edit.start]
        if len(between) > _CONTEXT or "\n" in between:
            clusters.append([])
        clusters[-1].append(edit)
    return clusters


def _diff(text: str, edits: list[Edit]) -> Iterator[str]:
    before = text[max(0, edits[0].start - _CONTEXT) : edits[0].start].rpartition("\n")[2]
    after = text[edits[-1].end : edits[-1].end + _CONTEXT].partition("\n")[0]
    gaps = [text[edit.end : following.start] for edit, following in pairwise(edits)] + [after]
    old, new = [text[edit.start : edit.end] for edit in edits], [edit.text for edit in edits]
    for sign, colour, words in (("-", "red", old), ("+", "green", new)):
        pieces = (
            typer.style(_shown(word), colour, bold=True) + _shown(gap) for word, gap in zip(words, gaps, strict=True)
        )
        yield f"{typer.style(sign, colour)} {_shown(before)}{''.join(pieces)}"


def _shown(text: str) -> str:
    """A request's text must not steer the terminal."""
    return _UNPRINTABLE.sub(lambda control: ascii(control[0])[1:-1], text)


def _costs(messages: list[Message], route: Route, seed: int) -> Iterator[str]:
    prices = {"": price_of(route)} | {upstream.model: price_of(upstream) for upstream in route.challengers}
    for name, deep in (("Trial", False), ("Deep trial", True))[: 1 + (route.deep_share > 0)]:
        arms = design_trial(messages, route, deep=deep, seed=seed).arms
        calls = [(prices[arm.challenger], estimate_tokens(len(json.dumps(sent)))) for arm, sent in arms.items()]
        costs = [dollars(price, tokens, _ASSUMED_REPLY_TOKENS) for price, tokens in calls if price]
        cost = f"about ${sum(costs):.4f} with replies of {_ASSUMED_REPLY_TOKENS} tokens"
        yield (
            f"{name} ({', '.join(dict.fromkeys(arm.probe for arm in arms)) or 'skipped'}): {len(arms)} calls, "
            f"about {sum(tokens for _, tokens in calls):,} tokens sent, "
            + (cost if len(costs) == len(calls) else "dollars unknown (name a priced model with --config)")
        )
