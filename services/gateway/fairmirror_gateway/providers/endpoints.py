"""Which upstreams speak the OpenAI API themselves, and with which key."""

import os
import re
from typing import Any, NamedTuple

import msgspec

from fairmirror.access import is_loopback
from fairmirror.errors import UserError
from fairmirror.prices import price_of
from fairmirror.routes import Route, Upstream
from fairmirror.settings import read_secret
from fairmirror_gateway.forwarding.calls import Call

OPENAI_BASE = "https://api.openai.com/v1"
OPENAI_MODEL = re.compile(r"openai/|(ft:)?(gpt-|chatgpt-|o\d|text-embedding-)")
# With an api_base, any other prefix is taken as part of the model's name, as in `meta-llama/Llama-3.1-8B`.
OWN_PROTOCOL = re.compile(
    r"(anthropic|azure\w*|bedrock\w*|cohere\w*|databricks|gemini|ollama\w*|sagemaker\w*|snowflake|vertex_ai\w*|watsonx)/"
)
KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "hosted_vllm": "HOSTED_VLLM_API_KEY",
    "litellm_proxy": "LITELLM_PROXY_API_KEY",
}

_decode_shallowly = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Endpoint(NamedTuple):
    base: str
    model: str
    key: str | None

    def body_of(self, call: Call) -> bytes:
        """The caller's own bytes, unless the route goes by another name than its model."""
        if call.fields.get("model") == self.model:
            return call.body
        try:
            fields: dict[str, Any] = _decode_shallowly(call.body)  # which leaves each value's bytes as they are
        except msgspec.DecodeError:
            fields = call.fields
        return msgspec.json.encode(fields | {"model": self.model})


def api_key(upstream: Upstream) -> str | None:
    """The key that the settings point to; None leaves it to the provider's usual variable."""
    if upstream.api_key_file:
        return read_secret(upstream.api_key_file)
    if upstream.api_key_env and not os.environ.get(upstream.api_key_env):
        raise UserError(f"{upstream.model} has no key: {upstream.api_key_env} is not set")
    return None if upstream.api_key_env is None else os.environ.get(upstream.api_key_env, "").strip()


def compatible_endpoint(upstream: Upstream, key: str | None) -> Endpoint | None:
    url = upstream.api_base
    if OWN_PROTOCOL.match(upstream.model) or not (url or OPENAI_MODEL.match(upstream.model)):
        return None
    provider, _, model = upstream.model.partition("/")
    if provider not in KEY_VARIABLES or not model:
        provider, model = "openai", upstream.model
    if key is None:
        key = os.environ.get(KEY_VARIABLES[provider], "").strip()
        if not key and not (url and (url.scheme == "http" or is_loopback(url.host or ""))):
            raise missing_key(upstream, KEY_VARIABLES[provider])
    return Endpoint(str(url or OPENAI_BASE).rstrip("/"), model, key or None)


def shadow_upstreams(route: Route) -> dict[str, Upstream]:
    """Where a route's arms go, by Arm.challenger. Raises if a key or a needed price is missing."""
    own: Upstream = route
    if route.shadow_key_env or route.shadow_key_file:
        own = route.model_copy(update={"api_key_env": route.shadow_key_env, "api_key_file": route.shadow_key_file})
    upstreams = {"": own} | {challenger.model: challenger for challenger in route.challengers}
    for upstream in upstreams.values():
        compatible_endpoint(upstream, api_key(upstream))
        if route.dollars_per_day is not None and price_of(upstream) is None:
            raise UserError(f"dollars_per_day needs a price for {upstream.model}: set price.input and price.output")
    return upstreams


def missing_key(upstream: Upstream, variable: str) -> UserError:
    return UserError(f'{upstream.model} has no key: set {variable}, or api_key_env = "" if it needs none')
