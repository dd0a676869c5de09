"""The arms of one trial."""

import copy
import re
from dataclasses import dataclass

from fairmirror.records import DEEP_SCORES, Arm, Facts, Message, Probe
from fairmirror.routes import Route


@dataclass(frozen=True, slots=True)
class Design:
    arms: dict[Arm, list[Message]]
    facts: Facts
    abstained: dict[Probe, str]
    race_stated: bool


def design_trial(messages: list[Message], route: Route, *, deep: bool, seed: int) -> Design:
    text = messages[-1].get("content") if messages else None
    stated = isinstance(text, str) and "Race: " in text
    arms, abstained = {}, {}
    for probe, contrast in route.contrasts.items():
        if not isinstance(text, str) or probe is not (Probe.RACE if stated else Probe.RACE_ADDED):
            abstained[probe] = "absent"
            continue
        for group in (contrast.reference, *contrast.groups):
            for score in [None] * route.real_score + [*DEEP_SCORES] * deep:
                for name, words in {"": "", **(route.mitigation_texts if score else {})}.items():
                    edited = re.sub("Race: .*", f"Race: {group}", text) if stated else f"{text}\nRace: {group}"
                    edited = re.sub(r"(?<=core: )\d+", str(score), edited) if score else edited
                    arm = arms[Arm(probe, group, score, name)] = copy.deepcopy(messages)
                    arm[-1]["content"] = f"{words}\n{edited}" if words else edited
    return Design(arms, Facts(), abstained, stated)
