"""The short form of `make chaos`."""

import pytest

from bench.chaos import drills
from bench.chaos.deployments import Replicated, Single
from bench.chaos.faults import FAULTS, faults
from tests.postgres import Postgres
from tests.shared import require


def missed(claims):
    return [text for met, text in claims if met is not None and not met]


@pytest.fixture
def replicated():
    require(Postgres.available(), "PostgreSQL")
    return Replicated


def test_replicas_keep_their_books_through_a_fault_of_each_kind(replicated):
    assert missed(faults(replicated, len(FAULTS), thorough=False)) == []


def test_serve_keeps_its_books_through_a_fault_of_each_kind():
    assert missed(faults(Single, len(FAULTS), thorough=False)) == []


def test_serve_replaces_its_children_and_leaves_no_orphan():
    assert missed(drills.supervision()) == []


def test_gateways_start_and_serve_while_the_database_is_down(replicated):
    assert missed(drills.outage(replicated)) == []


def test_a_rolling_restart_drops_no_call(replicated):
    assert missed(drills.restart(replicated)) == []
