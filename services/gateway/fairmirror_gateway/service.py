"""The gateway as a process: both fronts on one event loop."""

import asyncio
import gc
import os
from contextlib import AsyncExitStack

import structlog

from fairmirror.access import Gate
from fairmirror.listeners import GrpcListener, HttpListener, address
from fairmirror.settings import Settings
from fairmirror.store.keys import derive, read_master_keys
from fairmirror.v1.gateway_pb2_grpc import add_GatewayServiceServicer_to_server
from fairmirror_gateway.forwarding.forwarder import Forwarder
from fairmirror_gateway.fronts.http import HttpFront
from fairmirror_gateway.fronts.rpc import RpcFront
from fairmirror_gateway.mirror.outbox import Outbox
from fairmirror_gateway.mirror.sampler import Sampler

log = structlog.get_logger()


async def run(settings: Settings, stop: asyncio.Event) -> None:
    """Serves until told to stop; then lets the calls in flight end, and stores their samples."""
    gate = Gate(settings, "caller_keys")
    async with AsyncExitStack() as afterwards:
        outbox = Outbox(settings)
        afterwards.push_async_callback(asyncio.to_thread, outbox.close)
        # There is no key yet only on a first start whose database is down.
        master = next(iter(read_master_keys(settings)), None) or os.urandom(32)
        forwarder = Forwarder(settings.routes, Sampler(derive(master, "sampling"), outbox))
        afterwards.push_async_callback(forwarder.close)

        front = HttpFront(forwarder, gate, settings.max_body_bytes)
        http = HttpListener(settings, settings.http_port, front.handle)
        rpc = GrpcListener(settings, settings.grpc_port, "fairmirror.v1.GatewayService")
        add_GatewayServiceServicer_to_server(RpcFront(forwarder, gate), rpc.server)
        gc.freeze()  # or each full collection walks every module, in the middle of someone's call
        gc.set_threshold(5000, 0, 100)  # a little at a time, or 1,000 open streams mean pauses of 50 ms
        await rpc.start()
        afterwards.push_async_callback(rpc.server.stop, None)
        await http.start()
        log.info(
            "gateway_ready",
            http=address(settings.host, settings.http_port),
            grpc=address(settings.host, settings.grpc_port),
            routes=[route.name for route in settings.routes],
        )

        await stop.wait()
        log.info("gateway_draining")
        front.ready = False
        await rpc.report_unhealthy()
        await asyncio.sleep(settings.drain_delay)
        await asyncio.gather(http.drain(settings.drain_timeout), rpc.drain(settings.drain_timeout))
        # gRPC's stop does not wait for cancelled handlers, which still have their samples to hand in.
        await asyncio.sleep(0.05)
