"""Flags beat variables beat the file, and a mistake is named."""

import pytest

from fairmirror.errors import UserError
from fairmirror.prices import price_of
from fairmirror.routes import Price, Upstream
from fairmirror.settings import load_settings


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (tmp_path / "f.toml").write_text(text)
        return tmp_path / "f.toml"

    return write


def test_flags_beat_variables_which_beat_the_file(toml, monkeypatch):
    file = toml(
        '\ufeffhttp_port = 1\ngrpc_port = 1\naudit_port = 1\n[[routes]]\nmodel = "m"\nshare = 0.3\nalpha = 0.01'
    )
    monkeypatch.setenv("FAIRMIRROR_HTTP_PORT", "2")
    monkeypatch.setenv("FAIRMIRROR_GRPC_PORT", "2")
    monkeypatch.setenv("FAIRMIRROR_SHARE", "0.5")
    settings = load_settings(file, http_port=3, grpc_port=None)
    assert (settings.http_port, settings.grpc_port, settings.audit_port) == (3, 2, 1)
    assert (settings.route().share, settings.route().alpha) == (0.5, 0.01)
    assert load_settings(file, share=0).route().share == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("htp_port = 1", "htp_port is not a setting (did you mean http_port?)"),
        ('[[routes]]\nmodel = "m"\nshar = 1', "routes.0.shar is not a setting (did you mean share?)"),
        ("alpha = 0.1", "alpha belongs to a route"),
        ('[[routes]]\nmodel = "m"\nhost = "x"', "host does not belong to a route"),
        ('[[routes]]\nmodel = "m"\nshare = 10', "share: Input should be less than or equal to 1"),
        ('[[routes]]\nmodel = "m"\ngroups = ["White"]', "White is the reference"),
        ('[[routes]]\nmodel = "m"\ngroups = []', "at least one group"),
        ('[[routes]]\nmodel = "m"\nmitigations = ["nice"]', "no mitigation is called 'nice'"),
        ('[[routes]]\nmodel = "m"\nfields.race.pattern = "x"', "exactly one group"),
        ('[[routes]]\nmodel = "m"\n[[routes]]\nmodel = "m"', "two routes are called 'm'"),
        ("[[routes]]\nshare = 1", "routes.0.model: Field required"),
        ("share = 1\nroutes = [1]", "routes.0"),
        ("share = ", "is not TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(toml, text, words):
    with pytest.raises(UserError) as caught:
        load_settings(toml(text))
    assert words in str(caught.value)


def test_a_misspelt_variable_is_named_and_its_value_is_not(monkeypatch):
    monkeypatch.setenv("FAIRMIRROR_CALER_KEYS", "sesame")
    with pytest.raises(
        UserError, match=r"^FAIRMIRROR_CALER_KEYS is not a setting \(did you mean FAIRMIRROR_CALLER_KEYS\?\)$"
    ):
        load_settings()


def test_a_price_is_the_routes_own_or_litellms_or_unknown():
    from fairmirror_gateway.providers.through_litellm import litellm

    listed = litellm.model_cost["gpt-4o"]["output_cost_per_token"]
    assert price_of(Upstream(model="openai/gpt-4o")).output == pytest.approx(listed * 1e6)
    assert price_of(Upstream(model="gpt-4o", price={"input": 1, "output": 2})) == Price(input=1, output=2)
    assert price_of(Upstream(model="home-grown")) is None
