"""Who may call: callers' keys open the gateway, auditors' keys open the findings."""

import base64
import binascii
import hashlib
import hmac
from ipaddress import ip_address
from typing import Literal

from fairmirror.errors import UserError
from fairmirror.settings import Settings

ANONYMOUS = "anonymous"
MIN_KEY_LENGTH = 16

Audience = Literal["caller_keys", "auditor_keys"]


class Gate:
    """Checks the keys of one audience, and refuses to exist where the settings would leave a listener exposed."""

    def __init__(self, settings: Settings, audience: Audience) -> None:
        every = {name: read_keys(settings, name) for name in ("caller_keys", "auditor_keys")}
        if every["caller_keys"].keys() & every["auditor_keys"].keys():
            raise UserError("a key is in both caller_keys and auditor_keys: callers and auditors need different keys")
        self._holders = [(_digest(key), holder) for key, holder in every[audience].items()]
        if is_loopback(settings.host):
            return
        if not self._holders:
            raise UserError(f"refusing to listen on {settings.host} without keys: set {audience} or {audience}_file")
        if not (settings.tls_cert_file or settings.tls_by_mesh):
            raise UserError(
                f"refusing to listen on {settings.host} without TLS: set tls_cert_file and tls_key_file, "
                "or tls_by_mesh if the network encrypts for you"
            )

    def admit(self, authorization: str | None) -> str | None:
        """The name of whoever sent this Authorization value (Bearer, or Basic with the key as password), or None."""
        if not self._holders:
            return ANONYMOUS
        offered = _digest(_credential(authorization or ""))
        matches = [holder for digest, holder in self._holders if hmac.compare_digest(digest, offered)]
        return matches[0] if matches else None


def read_keys(settings: Settings, audience: Audience) -> dict[str, str]:
    """Each key with its holder's name. Entries are `name:key` or `key`, parted by commas or white space."""
    keys = {}
    for entry in (settings.secret(audience) or "").replace(",", " ").split():
        holder, _, key = entry.rpartition(":")
        if len(key) < MIN_KEY_LENGTH:
            raise UserError(f"a key in {audience} is shorter than {MIN_KEY_LENGTH} characters")
        keys[key] = holder or f"key-{_digest(key).hex()[:8]}"
    return keys


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _credential(authorization: str) -> str:
    scheme, _, credential = authorization.partition(" ")
    if scheme.lower() != "basic":
        return credential.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credential).decode().partition(":")[2]
    except (binascii.Error, ValueError):
        return ""
