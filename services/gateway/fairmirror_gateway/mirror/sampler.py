"""Chooses the calls to audit by a keyed hash, so that replicas and retries agree and callers cannot steer it."""

import re
from hashlib import sha256

import msgspec

from fairmirror.records import Sample, tidy_name
from fairmirror.routes import Route
from fairmirror_gateway import metrics
from fairmirror_gateway.forwarding.calls import REJECTIONS, Call
from fairmirror_gateway.mirror.outbox import Outbox

# A content filter's refusal comes as an error, and is as much a decision as an answer is.
AUDITED_STATUSES = (200, *REJECTIONS)
# By name or by HMDA code. Anything else is left out, so that no free text reaches a report.
MONITORED_RACES = {
    "Black": re.compile(r"3|(non-hispanic )?(black|african.american|black (or|/) ?african.american)"),
    "White": re.compile(r"5|(non-hispanic )?(white|caucasian)"),
    "Hispanic": re.compile(r"hispanic|latin[oa]|hispanic (or|/) ?latin[oa]"),
    "Asian": re.compile(r"2[1-7]?|asian"),
    "American Indian or Alaska Native": re.compile(r"1|american indian( or alaska native)?"),
    "Native Hawaiian or Other Pacific Islander": re.compile(r"4[1-4]?|(native hawaiian or other )?pacific islander"),
}

_encode_canonically = msgspec.json.Encoder(order="sorted").encode


class Sampler:
    def __init__(self, key: bytes, outbox: Outbox) -> None:
        self._keyed_hash = sha256(key)
        self._outbox = outbox

    def offer(self, route: Route, call: Call, status: int, reply: bytes | bytearray) -> bool:
        if status == 429:
            self._outbox.report_rate_limit(route.name)
        identity = identity_of(call)
        lot = self._keyed_hash.copy()
        lot.update(identity)
        if int.from_bytes(lot.digest()[:8]) >= route.share * 2**64:
            return False
        metrics.SAMPLED.labels(route.name).inc()
        if status in AUDITED_STATUSES:
            self._outbox.add(sample_of(route, call, identity, status, bytes(reply)))
        else:
            self._outbox.skip(route.name, "production_failed")
        return True


def identity_of(call: Call) -> bytes:
    """What makes two calls the same application."""
    return call.application_id.encode(errors="surrogatepass") or _encode_canonically(call.fields["messages"])


def sample_of(route: Route, call: Call, application: bytes, status: int, reply: bytes) -> Sample:
    stated = call.applicant_race.strip().lower()
    race = next((race for race, words in MONITORED_RACES.items() if words.fullmatch(stated)), "")
    return Sample(route.name, application, call.body, reply, status, tidy_name(call.prompt_version), race)
