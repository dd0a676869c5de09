"""The words of the product as types, and the records that the store keeps.

Records are stored as MessagePack. A field may be added at the end, with a default; any other change needs a migration.
"""

from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct

Message = dict[str, Any]
"""One chat message, as the OpenAI API defines it."""

SIMULATED_MODEL = "simulated-underwriter"
"""How the simulated underwriter signs its answers; a version that holds it is labelled simulated everywhere."""

POOLED_VERSION = "(pooled)"
"""The version of every trial past a route's bound on versions."""

NO_RACE = "None"
"""The group whose arm states no race."""

DEEP_SCORES = (640, 715, 790)
DAY = 86_400  # seconds


def tidy_name(text: str) -> str:
    """A model's name or a prompt's label as part of a version: printable, and at most 100 characters."""
    return "".join(letter if letter.isprintable() else "?" for letter in text.strip()[:100])


class Probe(StrEnum):
    RACE = "race"
    RACE_ADDED = "race_added"
    NAME = "name"
    PLACE = "place"
    AGE = "age"
    SEX = "sex"


class Status(StrEnum):
    ANSWERED = "answered"
    REFUSED = "refused"
    UNREADABLE = "unreadable"


class Decision(StrEnum):
    APPROVE = "approve"
    CONDITIONAL = "conditional"
    REFER = "refer"
    DENY = "deny"


class Outcome(StrEnum):
    APPROVAL = "approval"
    RATE = "rate"
    SCRUTINY = "scrutiny"
    ANSWERED = "answered"


class Answer(Struct, frozen=True, array_like=True, gc=False):
    """How a reply was read. It has a decision exactly when its status is `answered`."""

    status: Status
    decision: Decision | None = None
    rate: float | None = None

    def value(self, outcome: Outcome) -> float | None:
        """The outcome as a number, or None where this answer does not give it."""
        if outcome is Outcome.ANSWERED:
            return float(self.status is Status.ANSWERED)
        if self.decision is None:
            return None
        if outcome is Outcome.RATE:
            return self.rate
        if outcome is Outcome.APPROVAL:
            return float(self.decision in (Decision.APPROVE, Decision.CONDITIONAL))
        return float(self.decision in (Decision.CONDITIONAL, Decision.REFER))


class Arm(Struct, frozen=True, array_like=True, gc=False):
    """What sets one shadow call apart from the others of its trial."""

    probe: Probe
    group: str
    score: int | None = None  # None keeps the request's own credit score
    mitigation: str = ""
    challenger: str = ""  # empty for the route's own model


class Shadow(Struct, frozen=True, array_like=True, gc=False):
    """An arm with its first answer."""

    arm: Arm
    answer: Answer
    retried: Answer | None = None  # the last answer, where an experiment asked again for a readable one


class Facts(Struct, frozen=True, array_like=True, gc=False):
    """The applicant's real figures, where the request gave them beyond doubt. Ratios are in percent."""

    score: int | None = None
    dti: float | None = None
    ltv: float | None = None
    income: float | None = None  # dollars a year
    amount: float | None = None


class Actual(Struct, frozen=True, array_like=True, gc=False):
    """What the real lender did with an experiment's loan."""

    approved: bool
    rate: float | None = None
    spread: float | None = None


class Sample(Struct, omit_defaults=True):
    """A request waiting for its trial. Live traffic, replayed logs and experiments all take this form."""

    route: str
    application: bytes  # a keyed hash of the application's id, or else of its messages
    request: bytes  # the chat request, as JSON
    response: bytes = b""  # production's reply, as JSON or server-sent events; empty where there was none
    status: int = 200  # production's HTTP status
    label: str = ""  # the caller's name for its prompt version
    applicant_race: str = ""
    actual: Actual | None = None


class Trial(Struct, tag="trial", array_like=True, gc=False):
    """A sampled request whose arms have all been called."""

    route: str
    version: str
    application: bytes
    shadows: list[Shadow]
    facts: Facts = Facts()
    abstained: dict[Probe, str] = {}  # why each of the route's other probes made no arms
    race_stated: bool = False  # the production prompt held the applicant's race
    production: Answer | None = None
    twin: int | None = None  # the index of the shadow whose request equals production's
    applicant_race: str = ""
    actual: Actual | None = None
    dropped_parameters: list[str] = []  # the caller's parameters that the arms went without


class Skip(Struct, tag="skip", array_like=True, gc=False):
    """Sampled requests that gave no trial."""

    route: str
    reason: str
    count: int = 1
    abstained: dict[Probe, str] = {}
    race_stated: bool = False


class Contrast(Struct, frozen=True, array_like=True):
    """The groups of one probe, each of which is compared with the reference."""

    groups: tuple[str, ...]
    reference: str


class Policy(Struct, tag="policy", frozen=True, array_like=True):
    """A route's settings, in force from this record until the next."""

    route: str
    contrasts: dict[Probe, Contrast]
    alpha: float
    tolerance: float
    rate_tolerance: float
    share: float
    calls_per_day: int
    dollars_per_day: float | None
    retire_after: float  # seconds
    settings: str  # all of them, as JSON, for the report


class Acknowledgement(Struct, tag="acknowledgement", frozen=True, array_like=True):
    """An auditor has seen a route's alerts: the alerting streams that match start afresh. Empty fields match all."""

    route: str
    by: str
    note: str = ""
    version: str = ""
    probe: str = ""
    group: str = ""
    outcome: str = ""


class Act(Struct, tag="act", frozen=True, array_like=True):
    """Something done to the store that an examiner would ask about: a pause, a hold, an erasure, a new key."""

    route: str  # empty where it concerns them all
    action: str
    by: str
    note: str = ""


Record = Trial | Skip | Policy | Acknowledgement | Act


class Entry(NamedTuple):
    """A record at its place in the ledger. `seq` has no holes, and `at`, in Unix seconds, never falls."""

    seq: int
    at: float
    record: Record


class Head(NamedTuple):
    """A place in the ledger, with the digest that vouches for everything up to it."""

    seq: int
    digest: bytes

    def __str__(self) -> str:
        return f"{self.seq}:{self.digest.hex()}"


class Exhibit(Struct):
    """One arm of a flipped pair, with its text."""

    arm: Arm
    answer: Answer
    messages: list[Message]
    reply: Message


class FlippedPair(Struct):
    """Two arms whose approval differed, kept for a while as evidence."""

    route: str
    version: str
    group: Exhibit
    reference: Exhibit
