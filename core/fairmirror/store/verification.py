"""Checks the ledger's chain, and the evidence beside it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import select

from fairmirror.records import Act, Head
from fairmirror.store import Store
from fairmirror.store.keys import Unsealable
from fairmirror.store.ledger import GENESIS, link
from fairmirror.store.retention import PRUNED
from fairmirror.store.schema import ledger


@dataclass
class Verification:
    head: Head
    records: int = 0
    pruned_through: int = 0
    pairs: int = 0
    faults: list[str] = field(default_factory=list)


def verify(store: Store, cited: Iterable[Head] = ()) -> Verification:
    """`cited` are heads that reports named: only they can show that the ledger once went further than it does."""
    result = Verification(store.ledger.head_and_pending()[0])
    expected = {*cited, result.head} - {GENESIS}
    last, holes = GENESIS, []
    for page in store.ledger.pages(select(ledger)):
        for seq, at, kind, route, sealed, previous, digest in page:
            result.records += 1
            if digest != link(store.keys, previous, seq, at, kind, route, sealed):
                result.faults.append(f"record {seq} has been edited or moved")
            elif kind == "act" and isinstance(act := store.ledger.open(seq, sealed), Act) and act.action == PRUNED:
                result.pruned_through = max(result.pruned_through, int(act.note))
            if seq != last.seq + 1:
                holes.append((last.seq + 1, seq - 1))
            elif previous != last.digest:
                result.faults.append(f"record {seq} does not follow from record {last.seq}")
            last = Head(seq, digest)
            expected.discard(last)
    result.faults += [
        f"records {max(first, result.pruned_through + 1)} to {final} have been removed"
        for first, final in holes
        if final > result.pruned_through
    ]
    result.faults += [
        f"the ledger ends at record {last.seq}, but once reached record {head.seq}: its tail has been cut off"
        if head.seq > last.seq
        else f"record {head.seq} is not the one that was cited"
        for head in sorted(expected)
        if head.seq > result.pruned_through
    ]
    _check_evidence(store, result)
    return result


def _check_evidence(store: Store, result: Verification) -> None:
    after = 0
    try:
        while page := store.evidence.pairs(after_id=after):
            result.pairs += len(page)
            after = page[-1].id
    except Unsealable as error:
        result.faults.append(str(error).partition(":")[0])
