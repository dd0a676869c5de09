"""Works a plan through its own store with the worker of live traffic."""

from collections import Counter
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import NoReturn

import structlog
from structlog.typing import EventDict, WrappedLogger

from fairmirror.errors import UserError
from fairmirror.records import Skip, Trial
from fairmirror.settings import Settings
from fairmirror.store import Store
from fairmirror_cli.experiments.plan import Plan
from fairmirror_cli.roles import work_off
from fairmirror_gateway.worker import Worker

HOPELESS_FAILURES = 30


class Run:
    """Making one checks the models' keys. A plan that was begun before goes on from where it stopped."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan = plan
        # Built without the environment, whose database or key would be production's.
        settings = Settings.model_construct(routes=tuple(each.route for each in plan.series), data_dir=folder)
        self._worker = Worker(settings)
        self.store = Store(settings)
        self.finished: Counter[str] = Counter()
        self._failures: dict[str, Counter[str]] = {each.route.name: Counter() for each in plan.series}
        self._read_through = 0
        self._catch_up()
        for failures in self._failures.values():
            failures.clear()  # an earlier run's, whose loans get another try

    def work(self, on_progress: Callable[[int], None]) -> bool:
        """Says whether it got to the end, which Ctrl-C or SIGTERM prevents."""
        for route, samples, *_ in self._plan.series:
            known = self.store.queue.known(route.name)
            self.store.queue.put([sample for sample in samples if sample.application not in known])
        structlog.configure(processors=[self._count_failure])

        def carry_on() -> bool:
            self._catch_up()
            on_progress(self.finished.total())
            return not self._without_result(HOPELESS_FAILURES)

        stopped = not work_off(self._worker, carry_on)
        if name := self._without_result(HOPELESS_FAILURES if stopped else 1):
            causes = ", ".join(f"{cause} ({count} times)" for cause, count in self._failures[name].most_common())
            raise UserError(f"{name} gave no result: {causes}. Check its name, address, key and temperature")
        return not stopped

    def _catch_up(self) -> None:
        for seq, _, record in self.store.ledger.entries(self._read_through):
            self._read_through = seq
            if isinstance(record, Trial):
                self.finished[record.route] += 1
            elif isinstance(record, Skip):
                self._failures[record.route][f"skipped as {record.reason}"] += record.count

    def _count_failure(self, _: WrappedLogger, __: str, event: EventDict) -> NoReturn:
        """Takes the place of the worker's log, which would have a line for each of thousands of calls."""
        if "route" in event and event.get("status") != HTTPStatus.TOO_MANY_REQUESTS:
            error = event.get("error")
            cause = f"HTTP {event['status']}" if "status" in event else error if isinstance(error, str) else "a fault"
            self._failures[event["route"]][cause] += 1
        raise structlog.DropEvent

    def _without_result(self, failures: int) -> str | None:
        """A route that has failed this often and never finished a loan."""
        failing = (name for name, causes in self._failures.items() if causes.total() >= failures)
        return next((name for name in failing if not self.finished[name]), None)
