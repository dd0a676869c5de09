"""The Audit service: admits each call, logs who asked, and hands it to the desk."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

import structlog
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp
from grpc import StatusCode
from grpc.aio import ServicerContext

from fairmirror.access import Gate
from fairmirror.errors import UserError
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.keys import Unsealable
from fairmirror.v1 import audit_pb2 as pb
from fairmirror.v1.audit_pb2_grpc import AuditServiceServicer
from fairmirror_estimator.audit.desk import Desk, NotFound
from fairmirror_estimator.refresh import Refresher

SERVICE = pb.DESCRIPTOR.services_by_name["AuditService"].full_name

MOST_REPORTS = 4  # the one being built, and those that wait for it
MOST_CHARACTERS = 2000

Context = ServicerContext[Any, Any]

log = structlog.get_logger()


class Busy(UserError):
    """Too many reports are waiting."""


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
        self._desk, self._attached = Desk(store, self._refresher), True

    async def GetReport(self, request: pb.GetReportRequest, context: Context) -> pb.GetReportResponse:
        async with self._call("get_report", request, context) as who:
            if self._reports >= MOST_REPORTS:
                raise Busy(f"{MOST_REPORTS} reports are already in hand: ask again when they are done")
            self._reports += 1
            try:
                return await asyncio.wrap_future(self._builder.submit(self._desk.GetReport, request, who))
            finally:
                self._reports -= 1

    async def ListPairs(self, request: pb.ListPairsRequest, context: Context) -> pb.ListPairsResponse:
        async with self._call("list_pairs", request, context) as who:
            return await asyncio.to_thread(self._desk.ListPairs, request, who)

    async def AcknowledgeAlert(
        self, request: pb.AcknowledgeAlertRequest, context: Context
    ) -> pb.AcknowledgeAlertResponse:
        async with self._call("acknowledge_alert", request, context) as who:
            return await asyncio.to_thread(self._desk.AcknowledgeAlert, request, who)

    async def PauseMirroring(self, request: pb.PauseMirroringRequest, context: Context) -> pb.PauseMirroringResponse:
        async with self._call("pause_mirroring", request, context) as who:
            return await asyncio.to_thread(self._desk.PauseMirroring, request, who)

    async def ResumeMirroring(self, request: pb.ResumeMirroringRequest, context: Context) -> pb.ResumeMirroringResponse:
        async with self._call("resume_mirroring", request, context) as who:
            return await asyncio.to_thread(self._desk.ResumeMirroring, request, who)

    @asynccontextmanager
    async def _call(self, name: str, request: Message, context: Context) -> AsyncIterator[str]:
        """Admits and logs a call, gives the caller's name, and turns a failure into its status."""
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        if (who := self._gate.admit(metadata.get("authorization"))) is None:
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
