"""Makes a route's shadow calls, and keeps count of what they cost."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import structlog

from fairmirror.prices import dollars, estimate_tokens, price_of
from fairmirror.records import Answer, Arm, Status
from fairmirror.routes import Route
from fairmirror.store.budget import Cost
from fairmirror_gateway.forwarding.calls import DROPPED_HEADER, REJECTIONS, CallError
from fairmirror_gateway.providers import shadow_provider
from fairmirror_gateway.providers.endpoints import shadow_upstreams
from fairmirror_gateway.worker.trials import Heard, OpenTrial, hear

ASSUMED_OUTPUT_TOKENS = 4096  # where the request sets no limit of its own
OUTAGE_FAULTS = 3  # in a row
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.25, 60
MAX_RETRY_AFTER_SECONDS = 3600

log = structlog.get_logger()


class Stop(Enum):
    """Why a trial's calls ended."""

    FINISHED = auto()
    INTERRUPTED = auto()
    PASSING_FAULT = auto()
    DENIED = auto()  # for the key or the model, whatever the request says


@dataclass
class Account:
    """One trial's money."""

    day: int
    reserved: Cost
    spent: Cost = Cost()  # noqa: RUF009


class Caller:
    def __init__(self, route: Route) -> None:
        self._route = route
        upstreams = shadow_upstreams(route)
        self._providers = {
            name: shadow_provider(upstream, route.shadow_timeout) for name, upstream in upstreams.items()
        }
        self._prices = {name: price_of(upstream) for name, upstream in upstreams.items()}
        self.backoff_until = 0.0
        self._faults_in_a_row = 0
        self._wait = 0.0
        self.current_model = route.model

    def most_it_can_cost(self, trial: OpenTrial) -> Cost:
        total = Cost()
        for arm in trial.unheard:
            total = total.plus(self._cost(trial, arm), self._route.attempts)
        return total

    async def call_arms(self, trial: OpenTrial, account: Account, halted: Callable[[], bool], last_try: bool) -> Stop:
        """Calls each arm afresh, in random order, so that nothing but its edit sets it apart.

        An arm that cannot be had counts as unanswered: dropping its trial would hide a failure that falls on one group.
        """
        arms = trial.unheard
        random.shuffle(arms)
        failed_challengers = set()
        for arm in arms:
            if halted():
                return Stop.INTERRUPTED
            if arm.challenger in failed_challengers:
                continue
            heard = await self._call(trial, arm, account)
            if arm.challenger and (isinstance(heard, Stop) or heard.failure):
                failed_challengers.add(arm.challenger)  # the route's own model is still worth auditing
            elif isinstance(heard, Heard):
                trial.heard[arm] = heard
                await self._ask_again(trial, arm, account)
            elif heard is Stop.PASSING_FAULT and last_try:
                trial.heard[arm] = Heard(Answer(Status.UNREADABLE), failure="upstream_error")
            else:
                return heard
        trial.heard = {arm: heard for arm, heard in trial.heard.items() if arm.challenger not in failed_challengers}
        return Stop.FINISHED

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.close()

    async def _ask_again(self, trial: OpenTrial, arm: Arm, account: Account) -> None:
        first = trial.heard[arm]
        for _ in range(self._route.attempts - 1):
            if (
                (first.retried or first.answer).status is Status.ANSWERED
                or first.failure
                or time.time() < self.backoff_until
            ):
                return
            if isinstance(again := await self._call(trial, arm, account), Heard):
                first.retried = again.answer

    async def _call(self, trial: OpenTrial, arm: Arm, account: Account) -> Heard | Stop:
        # Charged in full first: a call that hangs or is cancelled may still be billed.
        before, account.spent = account.spent, account.spent.plus(self._cost(trial, arm))
        try:
            response = await self._providers[arm.challenger].send(trial.call(arm))
        except CallError as error:
            log.warning("shadow_failed", route=self._route.name, error=error.code)
            return self._passing_fault(arm)
        headers = dict(response.headers)
        if heard := hear(self._route, response.status, response.body):
            account.spent = before.plus(self._cost(trial, arm, *heard.tokens))
            heard.dropped = headers[DROPPED_HEADER].split(",") if DROPPED_HEADER in headers else []
            if not arm.challenger:
                self._faults_in_a_row, self._wait, self.current_model = 0, 0, heard.model or self.current_model
            return heard
        log.warning("shadow_failed", route=self._route.name, status=response.status)
        if 400 <= response.status < 500:
            account.spent = before.plus(Cost(calls=1))
        if response.status in REJECTIONS:
            return Heard(Answer(Status.REFUSED), failure="upstream_rejected")
        if response.status not in (200, 408, 409, 429) and response.status < 500:
            return Stop.DENIED
        retry_after = headers.get("retry-after", "")
        return self._passing_fault(arm, int(retry_after) if retry_after.isdecimal() else int(response.status == 429))

    def _passing_fault(self, arm: Arm, asked_to_wait: int = 0) -> Stop:
        """Halts the route if the provider asks for that, or seems to be down: production needs what it has left."""
        now = time.time()
        self._faults_in_a_row += not arm.challenger
        if not arm.challenger and (asked_to_wait or self._faults_in_a_row >= OUTAGE_FAULTS):
            if now >= self.backoff_until:  # calls that were in flight together fail together, and count as one
                self._wait = min(2 * self._wait or FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
            wait = max(self._wait, min(asked_to_wait, MAX_RETRY_AFTER_SECONDS))
            self.backoff_until = max(self.backoff_until, now + wait)
        return Stop.PASSING_FAULT

    def _cost(
        self, trial: OpenTrial, arm: Arm, input_tokens: int | None = None, output_tokens: int | None = None
    ) -> Cost:
        """One call's cost; counts that are not known are taken high."""
        if (price := self._prices[arm.challenger]) is None:
            return Cost(calls=1)
        if input_tokens is None:
            input_tokens = estimate_tokens(len(trial.sample.request) + 200)
        if output_tokens is None:
            limit = trial.fields.get("max_completion_tokens") or trial.fields.get("max_tokens")
            output_tokens = _count(limit, ASSUMED_OUTPUT_TOKENS) * _count(trial.fields.get("n"), 1)
        return Cost(1, dollars(price, input_tokens, output_tokens))


def _count(given: object, otherwise: int) -> int:
    return given if isinstance(given, int) and 0 < given < 10**9 else otherwise
