"""Reports on a store: chooses the stretch of the ledger, bounds the cost, and remembers recent results."""

import time
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

from fairmirror.errors import UserError
from fairmirror.records import Entry, Head, Trial
from fairmirror.store import Store
from fairmirror.v1.audit_pb2 import GetReportRequest, GetReportResponse
from fairmirror.v1.report_pb2 import Report, Scope
from fairmirror_estimator.regressions import Errors, answers_frame
from fairmirror_estimator.report.build import build_report
from fairmirror_estimator.report.formats import render
from fairmirror_estimator.report.period import Period
from fairmirror_estimator.report.rows import as_csv
from fairmirror_estimator.report.sections.pairs import MOST_PAIRS, pairs_section
from fairmirror_estimator.report.wording import rfc3339

_END_OF_9999 = 253_402_300_799


class _Selection(NamedTuple):
    route: str
    version: str
    since: float | None
    until: float | None
    after: int
    head: Head


class _Read(NamedTuple):
    selection: _Selection
    missing: int
    versions: set[str]
    period: Period

    def begins(self, other: _Selection, missing: int) -> bool:
        own = self.selection
        alike = (own.route, own.version, own.after, self.missing) == (other.route, other.version, other.after, missing)
        return alike and own.after < own.head.seq <= other.head.seq


class Reporter:
    """Calls block, and threads may share one. Times are Unix seconds; a period includes `since` but not `until`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reading = Lock()  # one period in memory at a time
        self._last: _Read | None = None
        self._built = lru_cache(maxsize=8)(self._build)

    def report(
        self,
        *,
        route: str = "",
        version: str = "",
        since: float | None = None,
        until: float | None = None,
        pairs: bool = False,
        observational: bool = True,
        robust: bool = False,
    ) -> Report:
        selection, pending = self._select(route, version, since, until)
        report = Report()
        report.CopyFrom(self._built(selection, observational, Errors.ROBUST if robust else Errors.CLUSTERED))
        # The queue and the evidence change without the ledger's doing so, and therefore stay out of the cache.
        report.coverage.pending += pending
        report.coverage.sampled += pending
        if pairs:
            kept = self._store.evidence.pairs(
                route=route,
                version=version,
                after_seq=selection.after,
                through_seq=selection.head.seq,
                limit=MOST_PAIRS,
            )
            report.sections.append(pairs_section([each.pair for each in kept]))
        return report

    def rows(
        self, *, route: str = "", version: str = "", since: float | None = None, until: float | None = None
    ) -> bytes:
        """The answers behind the same report, as CSV. It is large and is sent whole, so it may read half as much."""
        selection, _ = self._select(route, version, since, until)
        self._check_cost(selection, self._store.settings.max_report_bytes // 2)
        with self._reading:
            return as_csv(answers_frame(self._entries(selection, selection.after, set())))

    def answer(self, request: GetReportRequest) -> GetReportResponse:
        """What GetReport returns, whether or not a server is asked."""
        filters: dict[str, Any] = {"route": request.route, "version": request.version} | {
            end: getattr(request, end).ToMicroseconds() / 1e6 for end in ("since", "until") if request.HasField(end)
        }
        if request.format == "csv":
            return GetReportResponse(rendered=self.rows(**filters))
        report = self.report(
            **filters, pairs=request.with_pairs, observational=not request.without_observational, robust=request.robust
        )
        if request.format:
            return GetReportResponse(rendered=render(report, request.format))
        return GetReportResponse(report=report)

    def _select(self, route: str, version: str, since: float | None, until: float | None) -> tuple[_Selection, int]:
        if not all(0 <= end <= _END_OF_9999 for end in (since, until) if end is not None):
            raise UserError("since and until must fall in the years 1970 to 9999")
        if since is not None and until is not None and since >= until:
            raise UserError("the period is empty: since must come before until")
        head, pending = self._store.ledger.head_and_pending(route)
        if route:
            routes = [entry.record.route for entry in self._store.ledger.policies(head.seq)]
            if route not in routes:
                raise UserError(f"the store has no route called {route!r}; it has {', '.join(routes) or 'none'}")
        if until is not None and until <= time.time():
            head, pending = self._store.ledger.head(until), 0
        after = 0 if since is None else min(self._store.ledger.head(since).seq, head.seq)
        return _Selection(route, version, since, until, after, head), pending

    def _build(self, selection: _Selection, observational: bool, errors: Errors) -> Report:
        missing = self._check_cost(selection, self._store.settings.max_report_bytes)
        scope = Scope(
            route=selection.route,
            version=selection.version,
            since=rfc3339(selection.since),
            until=rfc3339(selection.until),
            head=str(selection.head),
            missing_entries=missing,
        )
        with self._reading:
            return build_report(self._period(selection, missing), scope, errors, observational=observational)

    def _check_cost(self, selection: _Selection, most: int) -> int:
        """Refuses a stretch that is too large. Returns the number of entries that are missing from it."""
        entries, size = self._store.ledger.measure(selection.after, selection.head.seq, selection.route)
        if size > most:
            raise UserError(
                f"this period holds {size / 1e6:,.0f} MB of results and this format reads at most {most / 1e6:,.0f}: "
                "ask for one route or a shorter period (since, until), or raise max_report_bytes"
            )
        return selection.head.seq - selection.after - entries

    def _period(self, selection: _Selection, missing: int) -> Period:
        """Goes on from the last period where that is how this one begins, so that the cost follows the new entries."""
        last, self._last = self._last, None  # one that fails half-way is dropped
        if last and last.begins(selection, missing) and self._store.ledger.holds(last.selection.head):
            start = last.selection.head.seq
        else:
            last, start = _Read(selection, missing, set(), Period()), selection.after
        last.period.add(self._entries(selection, start, last.versions))
        self._last = last._replace(selection=selection)
        return last.period

    def _entries(self, selection: _Selection, start: int, versions: set[str]) -> Iterator[Entry]:
        """Those after `start`. `versions` gathers the ones that the period has, chosen or not."""
        route, version, _, _, after, head = selection
        in_force = self._store.ledger.policies(after) if start == after else []
        yield from (entry for entry in in_force if route in ("", entry.record.route))
        for entry in self._store.ledger.entries(start, head.seq, route):
            if version and isinstance(entry.record, Trial):
                versions.add(entry.record.version)
                if entry.record.version != version:
                    continue
            yield entry
        if versions and version not in versions:
            raise UserError(f"this period has no version called {version!r}; it has {', '.join(sorted(versions))}")
