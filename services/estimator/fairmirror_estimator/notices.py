"""Tells people when an alert goes up or comes down: once, whatever restarts and however many estimators run."""

import asyncio
import html
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp
import msgspec
import structlog
from tenacity import retry, stop_after_attempt, wait_exponential

from fairmirror.errors import UserError
from fairmirror.store import Store, StoreUnavailable
from fairmirror.v1 import monitor_pb2 as pb

LEASE_SECONDS = 30  # longer than a post can take, with its retries
POST_SECONDS = 5
SETTLE_SECONDS = 60  # how long a change must last, for the alerts that can come and go by themselves

SUBJECT = ("route", "version", "probe", "group", "reference", "outcome", "role")

Send = Callable[[pb.Alert, bool], Awaitable[None]]
"""Delivers an alert, and whether it is up."""

log = structlog.get_logger()


class Told(msgspec.Struct):
    """The alerts that a channel last heard were up, and the ledger entry that this was true of."""

    seq: int = 0
    alerts: dict[str, bytes] = {}


class Channel:
    """One way of telling. The estimator that holds its lease does so, and keeps what it has told in the store."""

    def __init__(self, name: str, send: Send) -> None:
        self._name, self._send = f"notices/{name}", send
        self._told: Told | None = None  # None while another estimator leads
        self._unsaved = False
        self._noticed: dict[str, float] = {}

    async def tell(self, store: Store, snapshot: pb.Snapshot) -> None:
        """Sends each change. One that cannot be delivered raises, and is sent again by the next call."""
        while (told := await asyncio.to_thread(self._lead, store)) and (change := self._next(told, snapshot)):
            key, alert, up = change
            await self._send(alert, up)
            if up:
                told.alerts[key] = alert.SerializeToString()
            else:
                del told.alerts[key]
            told.seq, self._unsaved = snapshot.seq, True

    def _lead(self, store: Store) -> Told | None:
        # With the store down, whoever led goes on: that is when people most need to hear.
        with suppress(StoreUnavailable):
            if not store.replicas.lead(self._name, LEASE_SECONDS):
                self._told, self._unsaved = None, False
            elif self._told and self._unsaved:
                store.replicas.save(self._name, msgspec.msgpack.encode(self._told))
                self._unsaved = False
            else:
                saved = store.replicas.load(self._name)
                self._told = msgspec.msgpack.decode(saved, type=Told) if saved else Told()
        return self._told

    def _next(self, told: Told, snapshot: pb.Snapshot) -> tuple[str, pb.Alert, bool] | None:
        was = {key: pb.Alert.FromString(alert) for key, alert in told.alerts.items()}
        now = {_key(alert): alert for alert in snapshot.alerts}
        if snapshot.seq < told.seq or not snapshot.HasField("operations"):
            # This estimator knows less than has been told already, so its only news is that it is stale.
            now = was | {key: alert for key, alert in now.items() if alert.kind == "estimator_stale"}
        changes = [(key, alert, True) for key, alert in now.items() if _state(alert) != _state(was.get(key))]
        changes += [(key, alert, False) for key, alert in was.items() if key not in now]
        clock = time.monotonic()
        self._noticed = {key: self._noticed.get(key, clock) for key, _, _ in changes}
        for key, alert, up in changes:
            if alert.HasField("since") or clock - self._noticed[key] >= SETTLE_SECONDS:
                return key, alert, up
        return None


async def write_log(alert: pb.Alert, up: bool) -> None:
    write = log.warning if up else log.info
    write(
        "alert_up" if up else "alert_down",
        kind=alert.kind,
        severity=alert.severity,
        summary=alert.summary,
        **_subject(alert),
    )


@retry(stop=stop_after_attempt(3), wait=wait_exponential(multiplier=0.5), reraise=True)
async def post(url: str, alert: pb.Alert, up: bool) -> None:
    """Posts in the form of Slack's incoming webhooks, with the parts beside the text for other receivers."""
    subject = _subject(alert)
    about = ", ".join(f"{name} {subject[name]}" for name in ("route", "version") if name in subject)
    down = "Acknowledged or retired" if alert.HasField("since") else "Resolved"
    title = f"fairmirror: {alert.kind.replace('_', ' ')}{f' ({about})' if about else ''}"
    text = f"[{alert.severity.capitalize() if up else down}] {title}. {'' if up else 'It was: '}{alert.summary}"
    # A version holds a caller's label, which must not become a link or a mention.
    body = {"text": html.escape(text, quote=False), "mrkdwn": False}
    body |= {"status": "firing" if up else "resolved", "kind": alert.kind, "severity": alert.severity, **subject}
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=POST_SECONDS), trust_env=True) as session:
        response = await session.post(url, json=body, allow_redirects=False)
    if response.status >= 300:
        raise UserError(f"the webhook answered {response.status}")


def _subject(alert: pb.Alert) -> dict[str, str]:
    return {name: value for name in SUBJECT if (value := getattr(alert, name))}


def _key(alert: pb.Alert) -> str:
    """A stream has one alert at a time, so a gap that turns material is news, and nothing has come down."""
    return repr(("" if alert.HasField("since") else alert.kind, _subject(alert)))


def _state(alert: pb.Alert | None) -> tuple[str, int] | None:
    return (alert.kind, alert.since.ToMilliseconds()) if alert else None
