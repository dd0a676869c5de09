"""Reports, evidence, acknowledgements and pauses, for the Audit service and for commands that open the store."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from fairmirror.errors import UserError
from fairmirror.records import Acknowledgement, Exhibit
from fairmirror.store import Store
from fairmirror.store.evidence import KeptPair
from fairmirror.v1 import audit_pb2 as pb
from fairmirror_estimator.monitor.verdicts import moment
from fairmirror_estimator.monitor.version import covers
from fairmirror_estimator.refresh import Refresher

if TYPE_CHECKING:
    from fairmirror_estimator.report.reporter import Reporter

PAGE_PAIRS, MOST_PAGE_PAIRS = 20, 100
PAGE_BYTES = 3 << 20  # gRPC clients take 4 MB by default


class NotFound(UserError):
    """Nothing has the names given."""


class Desk:
    """Its methods are named for the calls of AuditService, and block."""

    def __init__(self, store: Store, refresher: Refresher) -> None:
        self._store, self._refresher = store, refresher

    @cached_property
    def _reporter(self) -> "Reporter":
        from fairmirror_estimator.report.reporter import Reporter  # slow to load, and a pause must not wait

        return Reporter(self._store)

    def GetReport(self, request: pb.GetReportRequest, who: str) -> pb.GetReportResponse:
        return self._reporter.answer(request)

    def ListPairs(self, request: pb.ListPairsRequest, who: str) -> pb.ListPairsResponse:
        if not re.fullmatch(r"[0-9]{0,9}", request.page_token):
            raise UserError("page_token is not a next_page_token of this service")
        if request.route:
            self._routes(request.route)
        size = min(request.page_size or PAGE_PAIRS, MOST_PAGE_PAIRS)
        after = int(request.page_token or 0)
        page = pb.ListPairsResponse()
        for kept in self._store.evidence.pairs(
            route=request.route, version=request.version, after_id=after, limit=size + 1
        ):
            pair = _pair(kept)
            if page.pairs and (len(page.pairs) == size or page.ByteSize() + pair.ByteSize() > PAGE_BYTES):
                page.next_page_token = str(after)
                break
            page.pairs.append(pair)
            after = kept.id
        return page

    def AcknowledgeAlert(self, request: pb.AcknowledgeAlertRequest, who: str) -> pb.AcknowledgeAlertResponse:
        wanted = Acknowledgement(
            request.route, who, request.note, request.version, request.probe, request.group, request.outcome
        )
        up = [each for each in self._refresher.catch_up(self._store).alerts if each.outcome]
        if not (alerts := [each for each in up if covers(wanted, each)]):
            names = "; ".join(
                f"{each.route}, {each.version}, {each.probe}, {each.group}, {each.outcome}" for each in up[:10]
            )
            raise NotFound(
                f"no alert about a gap matches. Up, as route, version, probe, group and outcome: {names or 'none'}. "
                "Other alerts come down by themselves once their cause is gone"
            )
        # Each is named in full, so that an alert which comes up meanwhile is not taken down unseen.
        self._store.ledger.append(
            Acknowledgement(each.route, who, request.note, each.version, each.probe, each.group, each.outcome)
            for each in alerts
        )
        self._refresher.catch_up(self._store)
        return pb.AcknowledgeAlertResponse(alerts=alerts)

    def PauseMirroring(self, request: pb.PauseMirroringRequest, who: str) -> pb.PauseMirroringResponse:
        return pb.PauseMirroringResponse(routes=self._set_paused(request, True, who))

    def ResumeMirroring(self, request: pb.ResumeMirroringRequest, who: str) -> pb.ResumeMirroringResponse:
        return pb.ResumeMirroringResponse(routes=self._set_paused(request, False, who))

    def _set_paused(
        self, request: pb.PauseMirroringRequest | pb.ResumeMirroringRequest, paused: bool, who: str
    ) -> list[str]:
        routes = self._routes(request.route)
        for route in routes:
            self._store.halts.set_paused(route, paused, by=who, note=request.note)
        return routes

    def _routes(self, name: str) -> list[str]:
        """The route of this name, or all of them for none."""
        store = self._store
        declared = [entry.record.route for entry in store.ledger.policies(store.ledger.head().seq)]
        known = sorted({*declared, *(route.name for route in store.settings.routes)})
        if not known or (name and name not in known):
            raise NotFound(f"there is no such route; the store has {', '.join(known) or 'none'}")
        return [name] if name else known


def _pair(kept: KeptPair) -> pb.FlippedPair:
    pair = kept.pair
    return pb.FlippedPair(
        seq=kept.seq,
        at=moment(kept.at),
        route=pair.route,
        version=pair.version,
        probe=pair.group.arm.probe,
        group=_exhibit(pair.group),
        reference=_exhibit(pair.reference),
    )


def _exhibit(exhibit: Exhibit) -> pb.Exhibit:
    arm, answer = exhibit.arm, exhibit.answer
    return pb.Exhibit(
        group=arm.group,
        score=arm.score,
        decision=answer.decision or "",
        rate=answer.rate,
        messages_json=msgspec.json.encode(exhibit.messages).decode(),
        reply_json=msgspec.json.encode(exhibit.reply).decode(),
    )
