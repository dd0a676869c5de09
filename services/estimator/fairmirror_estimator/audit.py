"""The Audit service: reports, evidence, acknowledgements and pauses, each logged with who asked."""

import asyncio
import re
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

import msgspec
import structlog
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp
from grpc import StatusCode
from grpc.aio import ServicerContext

from fairmirror.access import Gate
from fairmirror.errors import UserError
from fairmirror.records import Acknowledgement, Exhibit
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.evidence import KeptPair
from fairmirror.store.keys import Unsealable
from fairmirror.v1 import audit_pb2 as pb
from fairmirror.v1.audit_pb2_grpc import AuditServiceServicer
from fairmirror_estimator.monitor.verdicts import moment
from fairmirror_estimator.monitor.version import covers
from fairmirror_estimator.refresh import Refresher
from fairmirror_estimator.report import Reporter, render

SERVICE = pb.DESCRIPTOR.services_by_name["AuditService"].full_name

MOST_REPORTS = 4  # the one being built, and those that wait for it
PAGE_PAIRS, MOST_PAGE_PAIRS = 20, 100
PAGE_BYTES = 3 << 20  # gRPC clients take 4 MB by default
MOST_CHARACTERS = 2000

Context = ServicerContext[Any, Any]

log = structlog.get_logger()


class Busy(UserError):
    """Too many reports are waiting."""


class NotFound(UserError):
    """Nothing has the names given."""


CODES = {
    Busy: StatusCode.RESOURCE_EXHAUSTED,
    NotFound: StatusCode.NOT_FOUND,
    StoreUnavailable: StatusCode.UNAVAILABLE,
    Unsealable: StatusCode.DATA_LOSS,
}


class Audit(AuditServiceServicer):
    def __init__(self, gate: Gate, refresher: Refresher) -> None:
        self._gate, self._refresher = gate, refresher
        self._builder = ThreadPoolExecutor(1, "reports")
        self._reports = 0
        self._attached = False

    def attach(self, store: Store) -> None:
        """Until this is called, every call is answered with UNAVAILABLE."""
        self._store, self._reporter, self._attached = store, Reporter(store), True

    async def GetReport(self, request: pb.GetReportRequest, context: Context) -> pb.GetReportResponse:
        async with self._call("get_report", request, context):
            if self._reports >= MOST_REPORTS:
                raise Busy(f"{MOST_REPORTS} reports are already in hand: ask again when they are done")
            self._reports += 1
            try:
                return await asyncio.wrap_future(self._builder.submit(self._report, request))
            finally:
                self._reports -= 1

    async def ListPairs(self, request: pb.ListPairsRequest, context: Context) -> pb.ListPairsResponse:
        async with self._call("list_pairs", request, context):
            return await asyncio.to_thread(self._page, request)

    async def AcknowledgeAlert(
        self, request: pb.AcknowledgeAlertRequest, context: Context
    ) -> pb.AcknowledgeAlertResponse:
        async with self._call("acknowledge_alert", request, context) as who:
            return await asyncio.to_thread(self._acknowledge, request, who)

    async def PauseMirroring(self, request: pb.PauseMirroringRequest, context: Context) -> pb.PauseMirroringResponse:
        async with self._call("pause_mirroring", request, context) as who:
            return pb.PauseMirroringResponse(routes=await asyncio.to_thread(self._set_paused, request, True, who))

    async def ResumeMirroring(self, request: pb.ResumeMirroringRequest, context: Context) -> pb.ResumeMirroringResponse:
        async with self._call("resume_mirroring", request, context) as who:
            return pb.ResumeMirroringResponse(routes=await asyncio.to_thread(self._set_paused, request, False, who))

    @asynccontextmanager
    async def _call(self, name: str, request: Message, context: Context) -> AsyncIterator[str]:
        """Admits and logs a call, gives the caller's name, and turns a failure into its status."""
        if (who := self._gate.admit_rpc(context)) is None:
            log.warning("audit_call_refused", call=name, peer=context.peer())
            await context.abort(StatusCode.UNAUTHENTICATED, "send an auditor key as 'authorization: Bearer KEY'")
        try:
            for field, value in request.ListFields():
                if isinstance(value, str) and (len(value) > MOST_CHARACTERS or "\0" in value):
                    raise UserError(f"{field.name} is longer than {MOST_CHARACTERS} characters, or holds a NUL")
                if isinstance(value, Timestamp) and not 0 <= value.seconds < 2**32:
                    raise UserError(f"{field.name} must lie between the years 1970 and 2105")
            asked = MessageToDict(request, preserving_proto_field_name=True)
            asked.pop("note", None)  # free text stays in the encrypted ledger
            log.info("audit_call", call=name, by=who, peer=context.peer(), asked=asked)
            if not self._attached:
                raise StoreUnavailable("the estimator has not reached its store yet")
            yield who
        except UserError as error:
            await context.abort(CODES.get(type(error), StatusCode.INVALID_ARGUMENT), str(error))
        except Exception as error:
            # gRPC would send the exception's message, which may quote an applicant's text.
            log.error("audit_call_failed", call=name, error=error)
            await context.abort(StatusCode.INTERNAL, "the estimator failed: its log says where")

    def _report(self, request: pb.GetReportRequest) -> pb.GetReportResponse:
        scope: dict[str, Any] = {"route": request.route, "version": request.version}
        scope |= {
            end: getattr(request, end).ToNanoseconds() / 1e9 for end in ("since", "until") if request.HasField(end)
        }
        if request.format == "csv":
            return pb.GetReportResponse(rendered=self._reporter.rows(**scope))
        report = self._reporter.report(
            **scope, pairs=request.with_pairs, observational=not request.without_observational, robust=request.robust
        )
        if request.format:
            return pb.GetReportResponse(rendered=render(report, request.format))
        return pb.GetReportResponse(report=report)

    def _page(self, request: pb.ListPairsRequest) -> pb.ListPairsResponse:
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

    def _acknowledge(self, request: pb.AcknowledgeAlertRequest, who: str) -> pb.AcknowledgeAlertResponse:
        wanted = Acknowledgement(
            request.route, who, request.note, request.version, request.probe, request.group, request.outcome
        )
        alerts = [
            each for each in self._refresher.catch_up(self._store).alerts if each.outcome and covers(wanted, each)
        ]
        if not alerts:
            raise NotFound(
                "no alert about a gap matches; other alerts come down by themselves once their cause is gone"
            )
        # Each is named in full, so that an alert which comes up meanwhile is not taken down unseen.
        self._store.ledger.append(
            Acknowledgement(each.route, who, request.note, each.version, each.probe, each.group, each.outcome)
            for each in alerts
        )
        self._refresher.catch_up(self._store)
        return pb.AcknowledgeAlertResponse(alerts=alerts)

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
        mitigation=arm.mitigation,
        challenger=arm.challenger,
        decision=answer.decision or "",
        rate=answer.rate,
        messages_json=msgspec.json.encode(exhibit.messages).decode(),
        reply_json=msgspec.json.encode(exhibit.reply).decode(),
    )
