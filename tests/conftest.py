import pytest

from tests.gateway.scripted import KEYS, Scripted
from tests.postgres import Postgres
from tests.shared import require
from tests.stack.running import serving


@pytest.fixture(scope="session")
def postgres():
    require(Postgres.available(), "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def where(request, tmp_path):
    """The settings of an empty store, in each database."""
    server = {"database_url": request.getfixturevalue("postgres").new_database()} if request.param != "sqlite" else {}
    return {"data_dir": str(tmp_path / "data"), **server}


@pytest.fixture(scope="module")
def provider():
    """A scripted model that lasts for a module, with its keys in the environment."""
    scripted = Scripted()
    with serving(scripted.app()) as scripted.url, pytest.MonkeyPatch.context() as patch:
        for name, key in KEYS.items():
            patch.setenv(name, key)
        yield scripted


@pytest.fixture
def upstream(provider):
    provider.reset()
    return provider
