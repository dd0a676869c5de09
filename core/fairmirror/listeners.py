"""Opening and draining a service's HTTP and gRPC listeners, with TLS, limits, health and reflection."""

import asyncio
import os
import socket
import ssl
from collections.abc import Awaitable, Callable

import grpc
from aiohttp import web
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from fairmirror.errors import UserError
from fairmirror.settings import Settings, read_secret

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

TOO_MANY_CONNECTIONS = b"HTTP/1.1 503 Too Many Connections\r\nRetry-After: 1\r\nConnection: close\r\n\r\n"
LAST_CALL_SECONDS = 0.25


class HttpListener(web.Server):
    """Serves one handler. A caller who hangs up cancels it."""

    def __init__(self, settings: Settings, port: int, handler: Handler) -> None:
        super().__init__(self._handle, handler_cancellation=True, access_log=None)
        self._settings, self._port, self._handler = settings, port, handler
        self._in_flight = 0
        self._closing = False

    async def start(self) -> None:
        self._listening = await asyncio.get_running_loop().create_server(
            self, sock=bind(self._settings.host, self._port), ssl=_tls(self._settings), backlog=4096
        )

    async def drain(self, timeout: float) -> None:
        """Takes no new connection, and waits for the calls in flight."""
        self._closing = True
        self._listening.close()
        deadline = self._loop.time() + timeout
        # A request may already be on its way down a kept-alive connection.
        await asyncio.sleep(LAST_CALL_SECONDS)
        while self._in_flight and self._loop.time() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        self.pre_shutdown()
        await self.shutdown(1)

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self._connections) > self._settings.max_connections:
            transport.write(TOO_MANY_CONNECTIONS)
            transport.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._in_flight += 1
        try:
            response = await self._handler(request)
        finally:
            self._in_flight -= 1
        if self._closing:
            response.force_close()
        return response


class GrpcListener:
    """Add the servicer of the service named to `server`, then start."""

    def __init__(self, settings: Settings, port: int, service: str) -> None:
        self._settings, self._port, self._service = settings, port, service
        self._health = health.aio.HealthServicer()
        self.server = grpc.aio.server(
            maximum_concurrent_rpcs=settings.max_connections,
            options=[
                ("grpc.so_reuseport", 0),  # or a second process would silently share the port
                ("grpc.max_receive_message_length", settings.max_body_bytes),
                ("grpc.max_allowed_incoming_connections", settings.max_connections),
                ("grpc.server.max_pending_requests", settings.max_connections),
                ("grpc.server.max_pending_requests_hard_limit", 2 * settings.max_connections),
            ],
        )

    async def start(self) -> None:
        settings = self._settings
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.server)
        reflection.enable_server_reflection([self._service, health.SERVICE_NAME, reflection.SERVICE_NAME], self.server)
        # gRPC's own error for a taken port does not say why.
        bind(settings.host, self._port).close()
        if settings.tls_cert_file and settings.tls_key_file:
            _tls(settings)
            authority = settings.tls_client_ca_file
            credentials = grpc.ssl_server_credentials(
                [(read_secret(settings.tls_key_file).encode(), read_secret(settings.tls_cert_file).encode())],
                read_secret(authority).encode() if authority else None,
                require_client_auth=authority is not None,
            )
            self.server.add_secure_port(address(settings.host, self._port), credentials)
        else:
            self.server.add_insecure_port(address(settings.host, self._port))
        await self.server.start()
        await self._health.set(self._service, health_pb2.HealthCheckResponse.SERVING)

    async def report_unhealthy(self) -> None:
        await self._health.enter_graceful_shutdown()

    async def drain(self, timeout: float) -> None:
        await self.report_unhealthy()
        await self.server.stop(timeout)


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise UserError(f"cannot listen on {address(host, port)}: {reason}") from None


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert_file:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file)
        if settings.tls_client_ca_file:
            context.load_verify_locations(settings.tls_client_ca_file)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise UserError(f"cannot use tls_cert_file, tls_key_file or tls_client_ca_file: {error.strerror}") from None
    return context
