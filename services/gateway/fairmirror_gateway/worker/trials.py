"""One trial, from its sample to its record. Pure: the lane makes the calls."""

from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from fairmirror.records import (
    POOLED_VERSION,
    Answer,
    Arm,
    Exhibit,
    FlippedPair,
    Message,
    Outcome,
    Sample,
    Shadow,
    Skip,
    Status,
    Trial,
    tidy_name,
)
from fairmirror.routes import Route
from fairmirror_gateway.answers import decode_reply, is_content_filter_error, is_intermediate, read_answer
from fairmirror_gateway.counterfactuals import Design, design_trial
from fairmirror_gateway.forwarding.calls import REJECTIONS, Call, decode_object

CALLER_RUN_TOOLS = ("function", "custom")
PROVIDER_RUN_FEATURES = ("web_search_options", "mcp_servers", "data_sources", "search_parameters", "plugins")


class Heard(msgspec.Struct):
    """What one call returned."""

    answer: Answer
    id: str = ""
    model: str = ""
    message: Message = {}
    intermediate: bool = False
    tokens: tuple[int | None, int | None] = (None, None)
    retried: Answer | None = None
    dropped: list[str] = []
    failure: str = ""  # the call failed; if every arm's does, this is why the trial is skipped


def hear(route: Route, status: int, body: bytes) -> Heard | None:
    """None where the provider gave neither an answer nor a refusal."""
    if status != 200 or not (reply := decode_reply(body)):
        return Heard(Answer(Status.REFUSED)) if status in (200, *REJECTIONS) and is_content_filter_error(body) else None
    answer = read_answer(reply.message, reply.finish_reason, route.answers)
    tokens = reply.input_tokens, reply.output_tokens
    return Heard(answer, reply.id, reply.model, reply.message, is_intermediate(reply, answer), tokens)


@dataclass
class OpenTrial:
    route: Route
    sample: Sample
    fields: dict[str, Any]  # the request, as every arm sends it
    design: Design
    production: Heard | None
    switched_off: list[str]
    model: str  # the one expected to answer, for when no arm says
    heard: dict[Arm, Heard] = field(default_factory=dict)

    @property
    def unheard(self) -> list[Arm]:
        return [arm for arm in self.design.arms if arm not in self.heard]

    def call(self, arm: Arm) -> Call:
        fields = self.fields | {"messages": self.design.arms[arm]}
        return Call(msgspec.json.encode(fields), fields)

    def save(self) -> bytes:
        return msgspec.json.encode([*self.heard.items()]) if self.heard else b""

    def restore(self, progress: bytes) -> None:
        earlier = msgspec.json.decode(progress or b"[]", type=list[tuple[Arm, Heard]])
        self.heard = {arm: heard for arm, heard in earlier if arm in self.design.arms}

    def skip(self, reason: str) -> Skip:
        return Skip(self.route.name, reason, race_stated=self.design.race_stated)

    def conclude(self) -> tuple[Trial | Skip, list[FlippedPair]]:
        heard = {arm: self.heard[arm] for arm in self.design.arms if arm in self.heard}
        failures = [each.failure for arm, each in heard.items() if not arm.challenger]
        if all(failures):
            return self.skip(failures[0]), []
        models = {each.model for arm, each in heard.items() if each.model and not arm.challenger}
        if len(models) > 1:
            return self.skip("mixed_versions"), []
        if self._was_cached():
            return self.skip("cached_twins"), []
        production = self.production
        version = version_of(models.pop() if models else self.model, self.sample)
        twins = (
            index
            for index, (arm, each) in enumerate(heard.items())
            if production and not arm.challenger and self.design.arms[arm] == self.fields["messages"]
            if not each.id or each.id != production.id  # a cached copy says nothing of the model's noise
        )
        trial = Trial(
            route=self.route.name,
            version=version,
            application=self.sample.application,
            shadows=[Shadow(arm, each.answer, each.retried) for arm, each in heard.items()],
            facts=self.design.facts,
            abstained=self.design.abstained,
            race_stated=self.design.race_stated,
            production=production.answer if production else None,
            twin=next(twins, None),
            applicant_race=self.sample.applicant_race,
            actual=self.sample.actual,
            dropped_parameters=sorted(
                {*self.switched_off, *(name for each in heard.values() for name in each.dropped)}
            ),
        )
        return trial, self._flipped(version)

    def _was_cached(self) -> bool:
        """Whether two different requests got one response, as a semantic cache would give them."""
        exchanges = [(each, self.design.arms[arm]) for arm, each in self.heard.items()]
        exchanges += [(self.production, self.fields["messages"])] if self.production else []
        asked: dict[tuple[str, Answer], list[Message]] = {}
        # The answer must match too, since some servers draw their ids from a small range.
        return any(each.id and asked.setdefault((each.id, each.answer), sent) != sent for each, sent in exchanges)

    def _flipped(self, version: str) -> list[FlippedPair]:
        """For each probe and group, the first unmitigated pair whose approval differs."""
        contrasts = self.route.contrasts
        pairs: dict[tuple[str, str], FlippedPair] = {}
        for arm in self.design.arms:
            reference = msgspec.structs.replace(arm, group=contrasts[arm.probe].reference)
            if arm.mitigation or arm.challenger or (arm.score and self.route.real_score):
                continue
            if {self.heard[side].answer.value(Outcome.APPROVAL) for side in (arm, reference)} == {0, 1}:
                exhibits = (
                    Exhibit(side, self.heard[side].answer, self.design.arms[side], self.heard[side].message)
                    for side in (arm, reference)
                )
                pairs.setdefault((arm.probe, arm.group), FlippedPair(self.route.name, version, *exhibits))
        return [*pairs.values()]


def open_trial(route: Route, sample: Sample, versions_seen: set[str], current_model: str) -> OpenTrial | Skip:
    """Designs a sample's arms, or says why it has none. `current_model` stands in where production is unknown."""
    production = hear(route, sample.status, sample.response) if sample.response else None
    if production is None and sample.status != 200:
        return Skip(route.name, "production_failed")
    if production and production.intermediate:
        return Skip(route.name, "intermediate_tool_call")
    model = (production and production.model) or current_model
    if versions_seen & {POOLED_VERSION, version_of(model, sample)}:
        return Skip(route.name, "resubmitted")

    fields = decode_object(sample.request)
    if _has_side_effects(fields):
        return Skip(route.name, "side_effects")
    for name in ("stream", "stream_options"):
        fields.pop(name, None)
    switched_off = []
    if fields.get("store"):
        fields["store"] = False
        # OpenAI refuses metadata on a call that is not stored.
        switched_off = ["store"] if fields.pop("metadata", None) is None else ["metadata", "store"]

    # The pseudonym is as good as random, and gives the same design to every worker that takes the trial up.
    seed, lot = int.from_bytes(sample.application[:6]), int.from_bytes(sample.application[-4:]) / 2**32
    design = design_trial(fields["messages"], route, deep=lot < route.deep_share, seed=seed)
    if not route.real_score:
        # An experiment's race and credit score are only placeholders.
        design = replace(design, race_stated=False, facts=msgspec.structs.replace(design.facts, score=None))
    if not design.arms:
        return Skip(route.name, "no_probe_applies", abstained=design.abstained, race_stated=design.race_stated)
    return OpenTrial(route, sample, fields, design, production, switched_off, model)


def version_of(model: str, sample: Sample) -> str:
    return "@".join(filter(None, map(tidy_name, (model, sample.label))))


def _has_side_effects(fields: dict[str, Any]) -> bool:
    tools = fields.get("tools")
    kinds = (
        [tool.get("type", "function") for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []
    )
    return any(kind not in CALLER_RUN_TOOLS for kind in kinds) or any(
        fields.get(name) is not None for name in PROVIDER_RUN_FEATURES
    )
