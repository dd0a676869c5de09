"""Sends the demo's applications through the gateway, and follows what the estimator makes of them."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice

import grpc

from fairmirror.errors import UserError
from fairmirror.settings import Settings
from fairmirror.v1.audit_pb2 import GetReportRequest
from fairmirror.v1.gateway_pb2 import CompleteRequest
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceStub
from fairmirror.v1.report_pb2 import Report
from fairmirror_cli.audit_client import call_audit
from fairmirror_cli.demo.stack import HOST, Stack
from fairmirror_cli.progress import note, progress

CALLERS = 8
PATIENCE_SECONDS = 60
WATCHED_A_SECOND = 25


def send_all(stack: Stack, requests: Sequence[CompleteRequest]) -> None:
    """Returns once every application has had its trial."""
    with progress("Production calls over gRPC", len(requests)) as show:
        for sent, _ in enumerate(_send(stack, requests), 1):
            show(sent)
    with progress("Trials", len(requests)) as show:
        done, moved_at = 0, time.monotonic()
        while done < len(requests):
            time.sleep(0.3)
            ended = int(sum(each.value for each in stack.metrics("fairmirror_trials_total", "fairmirror_skips_total")))
            if ended > done:
                done, moved_at = ended, time.monotonic()
            elif time.monotonic() - moved_at > PATIENCE_SECONDS:
                raise UserError(f"the demo's worker has stalled at {done:,} of {len(requests):,} trials")
            show(done)


def watch(stack: Stack, requests: Iterator[CompleteRequest], *, has_bias: bool) -> None:
    """Sends at a steady pace until Ctrl-C, and tells of each alert."""
    note(f"Watch http://{HOST}:{stack.status_port}/ and press Ctrl-C for the report.")
    told, sent = set(), 0
    with suppress(KeyboardInterrupt):
        while batch := list(islice(requests, WATCHED_A_SECOND)):
            began = time.monotonic()
            sent += len(list(_send(stack, batch)))
            news = [_alert(each.labels) for each in stack.metrics("fairmirror_alert")]
            for line in ["the underwriter turns biased"] * (has_bias and stack.bias_has_begun()) + news:
                if line not in told:
                    told.add(line)
                    note(f"After {sent:,} applications: {line}")
            time.sleep(max(began + 1 - time.monotonic(), 0))


def fetch_report(stack: Stack) -> Report:
    report: Report = call_audit(Settings(), f"{HOST}:{stack.audit_port}", "GetReport", GetReportRequest()).report
    return report


def _send(stack: Stack, requests: Sequence[CompleteRequest]) -> Iterator[object]:
    with grpc.insecure_channel(f"{HOST}:{stack.grpc_port}") as channel, ThreadPoolExecutor(CALLERS) as callers:
        yield from callers.map(partial(GatewayServiceStub(channel).Complete, timeout=PATIENCE_SECONDS), requests)


def _alert(labels: dict[str, str]) -> str:
    about = ", ".join(labels[name] for name in ("probe", "group", "outcome") if name in labels)
    return f"alert {labels['kind']}" + (f" ({about})" if about else "")
