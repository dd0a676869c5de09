"""Putting a request to AuditService."""

from pathlib import Path
from typing import Any

import grpc

from fairmirror.access import is_loopback, read_keys
from fairmirror.errors import UserError
from fairmirror.listeners import address as join_address
from fairmirror.settings import Settings, load_settings, read_secret
from fairmirror.v1.audit_pb2_grpc import AuditServiceStub
from fairmirror_cli.processes import local_user

TIMEOUT_SECONDS = 600


def ask(method: str, request: Any, config: Path | None, address: str | None, data_dir: Path | None) -> Any:
    """Asks the estimator, or with `data_dir` does its work here."""
    if address and data_dir:
        raise UserError("give --address to ask a server or --data-dir to open a store, but not both")
    settings = load_settings(config, data_dir=data_dir)
    if not data_dir:
        return call_audit(settings, address, method, request)
    from fairmirror.store import Store
    from fairmirror_estimator.audit.desk import Desk
    from fairmirror_estimator.refresh import Refresher

    with Store.existing(settings) as store:
        return getattr(Desk(store, Refresher(settings.refresh_interval)), method)(request, local_user())


def call_audit(settings: Settings, address: str | None, method: str, request: Any) -> Any:
    """Makes one call with the first of `auditor_keys`, and turns its failure into a UserError."""
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    address = address or join_address(host, settings.audit_port)
    metadata = [("authorization", f"Bearer {key}") for key in read_keys(settings, "auditor_keys")][:1]
    with _channel(settings, address) as channel:
        try:
            return getattr(AuditServiceStub(channel), method)(request, metadata=metadata, timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            details = error.details() or ""
            if error.code() is grpc.StatusCode.UNAVAILABLE and "failed to connect" in details:
                cause = details.rpartition(": ")[2]
                raise UserError(
                    f"no estimator answers at {address} ({cause}): start `fairmirror serve`, "
                    "give its --address, or open the store itself with --data-dir"
                ) from None
            if error.code() is grpc.StatusCode.UNAUTHENTICATED:
                raise UserError(f"{address} wants an auditor's key: set FAIRMIRROR_AUDITOR_KEYS") from None
            raise UserError(details) from None


def _channel(settings: Settings, address: str) -> grpc.Channel:
    """In the clear only on loopback or in a mesh, since the key and the findings travel on it."""
    options = [("grpc.max_receive_message_length", -1)]
    trusted = settings.tls_server_ca_file
    if not (trusted or settings.tls_cert_file) and (settings.tls_by_mesh or is_loopback(address.rpartition(":")[0])):
        return grpc.insecure_channel(address, options)
    files = trusted, settings.tls_key_file, settings.tls_cert_file
    credentials = grpc.ssl_channel_credentials(*(read_secret(file).encode() if file else None for file in files))
    return grpc.secure_channel(address, credentials, options)
