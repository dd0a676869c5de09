"""Reaching a route's model. LiteLLM is imported only where it is used: it costs seconds and 200 MB."""

from collections.abc import Sequence
from typing import Protocol

from fairmirror.routes import Route, Upstream
from fairmirror_gateway.forwarding.calls import Call, Response
from fairmirror_gateway.providers.endpoints import api_key, compatible_endpoint


class Provider(Protocol):
    async def send(self, call: Call) -> Response:
        """Makes one attempt. The provider's errors are responses; CallError means that there was no response."""

    async def close(self) -> None: ...


def production_provider(route: Route) -> Provider:
    if endpoint := compatible_endpoint(route, api_key(route)):
        from fairmirror_gateway.providers.direct import Direct

        return Direct(endpoint, route.timeout)
    from fairmirror_gateway.providers.through_litellm import Translated

    return Translated(route, api_key(route), route.timeout)


def shadow_provider(upstream: Upstream, timeout: float) -> Provider:
    from fairmirror_gateway.providers.through_litellm import Relayed, Translated

    key = api_key(upstream)
    endpoint = compatible_endpoint(upstream, key)
    return Relayed(endpoint, timeout) if endpoint else Translated(upstream, key, timeout)


def by_model_name(routes: Sequence[Route]) -> dict[str, Route]:
    """Routes by what callers may ask for. One named `openai/gpt-4o` after its model answers to `gpt-4o` too."""
    short = {route.name.partition("/")[2]: route for route in routes if route.name == route.model and "/" in route.name}
    return short | {route.name: route for route in routes}
