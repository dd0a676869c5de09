"""Nothing stored is lost, counted twice, readable without the key or alterable unseen, on either database."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from fairmirror.errors import UserError
from fairmirror.records import DAY, Arm, Exhibit, FlippedPair, Probe, Sample, Shadow, Skip, Trial
from fairmirror.routes import Route
from fairmirror.settings import load_settings
from fairmirror.store import Store
from fairmirror.store.budget import Cost, today
from fairmirror.store.database import REVISION
from fairmirror.store.queue import LEASE_SECONDS, Ending
from fairmirror.store.schema import metadata
from fairmirror.store.verification import verify
from tests.estimator.ledgers import DENY
from tests.shared import ROOT
from tests.stack.running import tally

ROUTE = Route(model="m")


@pytest.fixture
def store(where):
    with Store(load_settings(**where)) as store:
        yield store


@pytest.fixture
def travel(monkeypatch):
    def by(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return by


def put(store, *ids):
    store.queue.put([Sample("m", store.keys.pseudonym(str(each)), b'{"name": "Zebulon"}') for each in ids])


def ending(claim, version="v"):
    shadow = Shadow(Arm(Probe.RACE, "Black"), DENY)
    exhibit = Exhibit(shadow.arm, shadow.answer, [{"content": "Zebulon"}], {})
    return Ending(
        claim.id, Trial("m", version, claim.sample.application, [shadow]), [FlippedPair("m", "v", exhibit, exhibit)]
    )


def finish(store, *ids, version="v"):
    put(store, *ids)
    store.queue.end("w", ROUTE, [ending(claim, version) for claim in store.queue.claim("m", "w", 1000)])


def sql(store, *statements):
    with store.database.write() as connection:
        for statement in statements:
            connection.execute(text(statement))


def test_migrations_make_the_schema_that_the_code_expects(store):
    assert ScriptDirectory(ROOT / "core/fairmirror/store/migrations").get_current_head() == REVISION
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_that_start_together_agree_on_one_schema_and_key(where):
    def start(_):
        with Store(load_settings(**where)) as store:
            return store.keys.pseudonym("a")

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(start, range(6)))) == 1


def test_a_newer_schema_is_refused(store):
    sql(store, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer than this release"):
        Store(store.settings)


def test_a_lost_or_wrong_key_is_an_error_and_never_a_new_key(store):
    key = store.settings.data_dir / "fairmirror.key"
    assert key.stat().st_mode & 0o777 == 0o600
    key.unlink()
    with pytest.raises(UserError, match="is missing"):
        Store(store.settings)
    assert not key.exists()
    key.write_text("0" * 64)
    with pytest.raises(UserError, match="is not the key of this store"):
        Store(store.settings)


def test_no_text_or_id_can_be_read_in_any_table(store):
    finish(store, "Zebulon")
    put(store, "Zebulon")
    with store.database.read() as connection:
        assert "Zebulon" not in repr([connection.execute(table.select()).all() for table in metadata.sorted_tables])
    assert store.evidence.pairs()[0].pair.group.messages == [{"content": "Zebulon"}]


def test_workers_that_race_end_each_sample_once(store):
    put(store, *range(300))

    def work(worker):
        lots = random.Random(worker)
        while claims := store.queue.claim("m", worker, lots.randint(1, 20)):
            if lots.random() < 0.3:
                store.queue.release(worker, claims)
            else:
                for _ in range(2):
                    store.queue.end(worker, ROUTE, [ending(claim) for claim in claims])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert (tally(store), verify(store).faults) == ({"finished": 300}, [])


def test_a_lease_lasts_while_renewed_and_a_late_worker_ends_nothing(store, travel):
    put(store, 1)
    (claim,) = store.queue.claim("m", "slow", 9)
    travel(LEASE_SECONDS - 1)
    store.queue.renew("slow", [claim.id])
    travel(LEASE_SECONDS - 1)
    assert store.queue.claim("m", "next", 9) == []
    travel(2)
    assert [each.faults for each in store.queue.claim("m", "next", 9)] == [1]
    store.queue.end("slow", ROUTE, [ending(claim)])
    assert not tally(store)


def test_a_batch_sent_twice_is_stored_once(store):
    for _ in range(2):
        store.queue.put([Sample("m", b"a", b"{}")], [Skip("m", "queue_full", 3)], receipt=b"one")
    assert (store.queue.backlog()["m"].pending, tally(store)) == (1, {"queue_full": 3})


def test_a_damaged_sample_does_not_block_the_others(store):
    put(store, 1, 2)
    sql(store, "UPDATE pending SET sealed = application WHERE id = 1")
    assert [claim.sample is None for claim in store.queue.claim("m", "w", 9)] == [True, False]


def test_a_budget_is_shared_and_starts_afresh_each_day(store):
    route = Route(model="m", calls_per_day=10)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: store.budget.reserve(route, today(), [Cost(3)])[0], range(40))) == 3
    assert store.budget.reserve(route, today(), [Cost(2), Cost(1)]) == [False, True]
    assert store.budget.reserve(route, today() + 1, [Cost(10)]) == [True]


def test_an_idle_version_gives_up_its_place(store, travel):
    for number in range(ROUTE.max_versions + 1):
        finish(store, number, version=f"v{number}")
    travel(8 * DAY)
    finish(store, 99, version="new")
    assert [entry.record.version for entry in store.ledger.entries()][-2:] == ["(pooled)", "new"]


def test_one_replica_leads_until_its_lease_ends(store, travel):
    with Store(store.settings) as other:
        assert [each.replicas.lead("job", 10) for each in (store, other, store)] == [True, False, True]
        travel(11)
        assert [each.replicas.lead("job", 10) for each in (other, store)] == [True, False]


def test_a_policy_is_recorded_when_it_changes_and_keeps_addresses_out(store):
    routes = [ROUTE, ROUTE, Route(model="m", share=0.5, api_base="https://user:secret@host")]
    for route in routes:
        store.ledger.declare([route.policy])
    assert [[entry.record.share for entry in store.ledger.policies(seq)] for seq in (0, 1, 2)] == [[], [0.1], [0.5]]
    assert (store.ledger.head().seq, "secret" in routes[2].policy.settings) == (2, False)


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        (
            ["UPDATE ledger SET sealed = (SELECT sealed FROM ledger WHERE seq = 1) WHERE seq = 3"],
            "record 3 has been edited",
        ),
        (["UPDATE ledger SET at = at - 1 WHERE seq = 3"], "record 3 has been edited"),
        (["UPDATE ledger SET route = 'other' WHERE seq = 3"], "record 3 has been edited"),
        (["DELETE FROM ledger WHERE seq = 3"], "records 3 to 3 have been removed"),
        (["DELETE FROM ledger WHERE seq < 3"], "records 1 to 2 have been removed"),
        (
            [f"UPDATE ledger SET seq = {to} WHERE seq = {was}" for was, to in [(2, 9), (3, 2), (9, 3)]],
            "edited or moved",
        ),
        (["DELETE FROM ledger WHERE seq = 5"], "tail has been cut off"),
        (["UPDATE evidence SET seq = 1 WHERE seq = 2"], "evidence for record 1 has been altered"),
    ],
)
def test_verify_finds_tampering(store, tampering, fault):
    finish(store, *range(5))
    assert verify(store).faults == []
    sql(store, *tampering)
    assert fault in verify(store).faults[0]


def test_a_tail_cut_off_neatly_is_found_by_the_head_that_a_report_named(store):
    finish(store, *range(5))
    cited = store.ledger.head()
    sql(
        store,
        "DELETE FROM ledger WHERE seq > 3",
        "UPDATE ledger_head SET seq = 3, digest = (SELECT digest FROM ledger WHERE seq = 3)",
    )
    assert "cut off" in verify(store, [cited]).faults[0]
    finish(store, *range(10, 15))
    assert verify(store, [cited]).faults == ["record 5 is not the one that was cited"]


def test_text_evidence_and_results_each_go_at_their_time_and_the_chain_holds(store, travel):
    store.ledger.declare([ROUTE.policy])
    finish(store, 1, 2)
    put(store, 3)
    cited, seen = store.ledger.head(), []
    for days in (0, 2, 90, 680):
        travel(days * DAY)
        store.retention.sweep()
        seen.append((len(store.queue.backlog()), len(store.evidence.pairs()), dict(tally(store))))
        assert verify(store, [cited]).faults == []
    kept = {"finished": 2, "expired": 1}
    assert seen == [(1, 2, {"finished": 2}), (0, 2, kept), (0, 0, kept), (0, 0, {})]
    assert store.ledger.policies(store.ledger.head().seq)[0].record == ROUTE.policy


def test_a_hold_stops_retention_and_forgetting_until_released(store, travel):
    finish(store, 1)
    store.retention.hold("matter 7", by="counsel")
    travel(800 * DAY)
    store.retention.sweep()
    with pytest.raises(UserError, match="legal hold: matter 7"):
        store.retention.forget("1", by="clerk")
    assert (tally(store), len(store.evidence.pairs())) == ({"finished": 1}, 1)
    store.retention.release("matter 7", by="counsel")
    store.retention.sweep()
    assert (tally(store), store.evidence.pairs(), verify(store).faults) == ({}, [], [])


def test_forget_erases_one_applications_text_even_in_mid_trial(store):
    finish(store, 1, 2)
    put(store, 1)
    (claim,) = store.queue.claim("m", "w", 9)
    assert store.retention.forget("1", by="clerk") == 2
    store.queue.end("w", ROUTE, [ending(claim, "v2")])
    assert (len(store.evidence.pairs()), tally(store), verify(store).faults) == (1, {"finished": 2, "forgotten": 1}, [])


def test_evidence_is_bounded(where):
    with Store(load_settings(**where, max_evidence=3)) as store:
        finish(store, 1, 2)
        finish(store, 3, 4, 5)
        assert [kept.seq for kept in store.evidence.pairs()] == [1, 2, 3]


def test_rotation_retires_the_old_key_while_running_services_carry_on(store, where):
    finish(store, 1)
    old = (store.settings.data_dir / "fairmirror.key").read_text()
    with Store(store.settings) as operator:
        operator.rotate_key(None, by="operator")
    with Store(store.settings) as restarted:
        finish(restarted, 2)
    finish(store, 3, 1)
    assert (tally(store), verify(store).faults) == ({"finished": 3, "resubmitted": 1}, [])
    with pytest.raises(UserError, match="not the key"):
        Store(load_settings(**where, key=old))


def test_rotation_to_a_managed_key_leaves_files_alone(store, where, tmp_path):
    finish(store, 1)
    (tmp_path / "new").write_text("n" * 40)
    store.rotate_key(tmp_path / "new", by="operator")
    with Store(load_settings(**where, key_file=tmp_path / "new")) as reopened:
        assert (verify(reopened).faults, verify(reopened).pairs) == ([], 1)
