"""One route's trials in one worker: claimed, paid for, called and handed back, each step in batches."""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import partial

import structlog

from fairmirror.records import Skip
from fairmirror.routes import Route
from fairmirror.store import Store
from fairmirror.store.budget import Cost, today
from fairmirror.store.queue import Claim, Ending
from fairmirror_gateway.worker.caller import Account, Caller, Stop
from fairmirror_gateway.worker.trials import OpenTrial, open_trial

MAX_FAULTS = 6
CLAIMED_AHEAD = 48
OPENING_SECONDS = 0.1  # at a stretch: large requests are slow to edit, and leases must be renewed meanwhile

Application = tuple[bytes, str]  # its pseudonym and the prompt's label

log = structlog.get_logger()


@dataclass
class Job:
    claim: Claim
    trial: OpenTrial
    account: Account


class Lane:
    """Every claim is in `held` until the store has confirmed its ending or its release."""

    def __init__(self, route: Route, hungry: asyncio.Event) -> None:
        self.route, self.caller = route, Caller(route)
        self.held: set[int] = set()
        self.halted = False
        self._hungry = hungry
        self._slots = asyncio.Semaphore(route.concurrency)
        self.tasks: dict[Application, asyncio.Task[Stop]] = {}
        self._unopened: deque[Claim] = deque()
        self._unpaid: dict[Application, Job] = {}
        self._endings: list[Ending] = []
        self._releases: list[Claim] = []
        self._corrections: dict[int, Cost] = defaultdict(Cost)
        self._backoff_stored = 0.0

    async def take_on(self, store: Store, claimable: bool) -> bool:
        """Starts as many trials as there is room for, and says whether it found any."""
        room = self.route.concurrency + CLAIMED_AHEAD - len(self.tasks)
        if claimable and room >= CLAIMED_AHEAD // 2 and not (self._unopened or self._unpaid or self._is_halted()):
            self._unopened += await asyncio.to_thread(store.queue.claim, self.route.name, store.replicas.instance, room)
            self.held |= {claim.id for claim in self._unopened}
        found, deadline = bool(self._unopened), time.monotonic() + OPENING_SECONDS
        while self._unopened and time.monotonic() < deadline:
            self._open(self._unopened.popleft())
        if self._unpaid:
            await self._pay_and_start(store)
        return found

    async def hand_in(self, store: Store) -> None:
        worker, route = store.replicas.instance, self.route
        if (until := self.caller.backoff_until) > self._backoff_stored:
            await asyncio.to_thread(store.halts.back_off, route.name, until)
            self._backoff_stored = until
        # Never tried twice: a lost refund is safe, and a doubled one is not.
        corrections = {day: cost for day, cost in self._corrections.items() if cost != Cost()}
        self._corrections.clear()
        if corrections:
            await asyncio.to_thread(store.budget.settle, route.name, corrections)
        if endings := self._endings[:]:
            await asyncio.to_thread(store.queue.end, worker, route, endings)
            del self._endings[: len(endings)]
            self.held -= {ending.claim for ending in endings}
        if releases := self._releases[:]:
            await asyncio.to_thread(store.queue.release, worker, releases)
            del self._releases[: len(releases)]
            self.held -= {claim.id for claim in releases}

    def _is_halted(self) -> bool:
        return self.halted or time.time() < self.caller.backoff_until

    def _open(self, claim: Claim) -> None:
        if claim.sample is None or claim.faults >= MAX_FAULTS:
            self._end(claim, "upstream_error" if claim.sample else "damaged")
            return
        application = claim.sample.application, claim.sample.label
        # Whether it is a resubmission is known once the application's other trial has ended.
        if application in self.tasks or application in self._unpaid or self._is_halted():
            self._put_off(claim)
            return
        try:
            trial = open_trial(self.route, claim.sample, claim.versions_seen, self.caller.current_model)
            if isinstance(trial, Skip):
                self._endings.append(Ending(claim.id, trial))
                return
            trial.restore(claim.progress)
            self._unpaid[application] = Job(claim, trial, Account(0, self.caller.most_it_can_cost(trial)))
        except Exception as error:
            self._fail(claim, error)

    async def _pay_and_start(self, store: Store) -> None:
        day, costs = today(), [job.account.reserved for job in self._unpaid.values()]
        granted = await asyncio.to_thread(store.budget.reserve, self.route, day, costs)
        jobs, self._unpaid = self._unpaid, {}
        refunds_to_come = any(granted) or self.tasks or self._corrections
        for (application, job), paid in zip(jobs.items(), granted, strict=True):
            if paid:
                job.account.day = day
                self.tasks[application] = task = asyncio.create_task(self._call(job))
                task.add_done_callback(partial(self._finish, job, application))
            elif refunds_to_come:
                self._put_off(job.claim)
            else:
                self._endings.append(Ending(job.claim.id, job.trial.skip("budget_spent")))

    def _put_off(self, claim: Claim) -> None:
        claim.delay = 1
        self._releases.append(claim)

    async def _call(self, job: Job) -> Stop:
        async with self._slots:
            return await self.caller.call_arms(
                job.trial, job.account, self._is_halted, job.claim.faults == MAX_FAULTS - 1
            )

    def _finish(self, job: Job, application: Application, task: asyncio.Task[Stop]) -> None:
        del self.tasks[application]
        try:
            self._close(job, Stop.INTERRUPTED if task.cancelled() else task.result())
        except Exception as error:
            self._fail(job.claim, error)
        if len(self.tasks) in (0, self.route.concurrency + CLAIMED_AHEAD // 4):
            self._hungry.set()

    def _close(self, job: Job, stop: Stop) -> None:
        claim, trial, account = job.claim, job.trial, job.account
        self._corrections[account.day] = self._corrections[account.day].plus(account.spent).plus(account.reserved, -1)
        if stop is Stop.FINISHED:
            self._endings.append(Ending(claim.id, *trial.conclude()))
        elif stop is Stop.DENIED:
            self._endings.append(Ending(claim.id, trial.skip("upstream_rejected")))
        else:
            if stop is Stop.PASSING_FAULT:
                claim.faults, claim.delay = claim.faults + 1, 2**claim.faults / 4
            claim.progress = trial.save()
            self._releases.append(claim)

    def _fail(self, claim: Claim, error: Exception) -> None:
        log.error("trial_failed", route=self.route.name, error=error)
        self._end(claim, "internal_error")

    def _end(self, claim: Claim, reason: str) -> None:
        self._endings.append(Ending(claim.id, Skip(self.route.name, reason)))
