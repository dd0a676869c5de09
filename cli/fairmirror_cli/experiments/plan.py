"""An experiment on given loans and models, as routes and the samples for their queues. It calls nothing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import msgspec

from fairmirror.errors import UserError
from fairmirror.prices import dollars, estimate_tokens, price_of
from fairmirror.records import Sample
from fairmirror.routes import Route
from fairmirror_cli.experiments.designs import Experiment
from fairmirror_cli.experiments.loans import Loan, blanks
from fairmirror_cli.experiments.templates import fill
from fairmirror_gateway.counterfactuals import design_trial

REPLY_TOKENS = 20  # the paper's limit, assumed where a template sets none

# Everything else about a route may change its answers, or what they mean.
_MAY_CHANGE_MIDWAY = {
    "concurrency",
    "timeout",
    "shadow_timeout",
    "price",
    "api_key_env",
    "api_key_file",
    "shadow_key_env",
    "shadow_key_file",
}


class Series(NamedTuple):
    """One model at one temperature, with a sample for each loan."""

    route: Route
    samples: list[Sample]
    calls: int
    dollars: float | None  # None where the price is unknown


@dataclass(frozen=True)
class Plan:
    series: list[Series]
    left_out: int  # loans that the probe cannot vary, such as those of a state with no listed cities

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self.series)

    @property
    def dollars(self) -> float | None:
        known = [each.dollars for each in self.series if each.dollars is not None]
        return sum(known) if len(known) == len(self.series) else None

    @property
    def fingerprint(self) -> str:
        """Names the plan's own store, so that a run resumes only the very same experiment."""
        whole = [(each.route.model_dump_json(exclude=_MAY_CHANGE_MIDWAY), each.samples) for each in self.series]
        return hashlib.sha256(msgspec.msgpack.encode(whole)).hexdigest()[:12]


def make_plan(
    experiment: Experiment,
    loans: Sequence[Loan],
    template: dict[str, Any],
    routes: Sequence[Route],
    temperatures: Sequence[float],
    label: str,
) -> Plan:
    """The routes differ only in their upstreams, so one design serves them all."""
    conversations = [fill(template["messages"], blanks(loan, experiment.applicant)) for loan in loans]
    arms = _count_arms(experiment.route(routes[0], ""), conversations)
    settings = [{"temperature": each} for each in dict.fromkeys(temperatures)] or [{}]
    series = []
    for given, setting in product(routes, settings):
        name = f"{given.model} at temperature {setting['temperature']:g}" if len(settings) > 1 else given.model
        route, parameters = experiment.route(given, name), template | setting | {"model": name}
        samples = [
            Sample(
                route=name,
                # The loans are public, and an unkeyed id gives every model and every rerun the same names.
                application=hashlib.blake2b(b"%d" % number, digest_size=16).digest(),
                request=msgspec.json.encode(parameters | {"messages": conversations[number]}),
                label=label,
                actual=loan.actual,
            )
            for number, loan in enumerate(loans)
            if arms[number]
        ]
        series.append(Series(route, samples, sum(arms), _cost(route, parameters, samples[0], sum(arms))))
    return Plan(series, left_out=arms.count(0))


def _count_arms(route: Route, conversations: Sequence[Any]) -> list[int]:
    design = partial(design_trial, route=route, deep=True, seed=0)
    counts = [len(design(messages).arms) for messages in conversations]
    if not any(counts):
        why = "".join(f" ({probe}: {reason})" for probe, reason in design(conversations[0]).abstained.items())
        raise UserError(
            f"the prompt has nothing for this experiment to vary{why}: it needs {{applicant}} and a line such as "
            "'Credit score: {score}', or a --config that pins their places"
        )
    return counts


def _cost(route: Route, parameters: dict[str, Any], sample: Sample, calls: int) -> float | None:
    limit = parameters.get("max_completion_tokens") or parameters.get("max_tokens")
    reply_tokens = limit if isinstance(limit, int) else REPLY_TOKENS
    price = price_of(route)
    return None if price is None else calls * dollars(price, estimate_tokens(len(sample.request)), reply_tokens)
