"""Production calls to an OpenAI-compatible upstream: the caller's bytes go out, and the provider's come back."""

from collections.abc import AsyncIterator
from functools import partial
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from fairmirror.access import is_loopback
from fairmirror_gateway.forwarding.calls import Call, Response, no_answer
from fairmirror_gateway.providers.endpoints import Endpoint

# These describe one hop, or the gateway's own session with the provider.
UNRELAYED_HEADERS = frozenset(
    ["connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding", "set-cookie", "alt-svc"]
)
# Many servers hang up after five idle seconds, and a POST that meets a closing connection cannot be retried.
KEEP_ALIVE_SECONDS = 4


class Direct:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._urls: dict[str, URL] = {}
        authorization = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity", **authorization},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=timeout),
            proxy=_proxy_for(endpoint.base),
        )

    async def send(self, call: Call) -> Response:
        if call.path not in self._urls:
            self._urls[call.path] = URL(f"{self._endpoint.base}/{call.path}")
        try:
            answer = await self._session.post(
                self._urls[call.path], data=self._endpoint.body_of(call), headers=call.headers, allow_redirects=False
            )
            headers = [header for header in answer.headers.items() if header[0].lower() not in UNRELAYED_HEADERS]
            if call.fields.get("stream") and answer.status == 200:
                return Response(200, headers, chunks=_chunks(answer), close=partial(answer.__aexit__, None, None, None))
            return Response(answer.status, headers, await answer.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise no_answer(error) from None

    async def close(self) -> None:
        await self._session.close()


def _proxy_for(base: str) -> str | None:
    """The proxy that HTTPS_PROXY and NO_PROXY name, looked up once: aiohttp would do it on a thread at each call."""
    url = URL(base)
    return None if is_loopback(url.host or "") or proxy_bypass(url.host or "") else getproxies().get(url.scheme)


async def _chunks(answer: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        async for chunk in answer.content.iter_any():
            yield chunk
    except (aiohttp.ClientError, TimeoutError) as error:
        raise no_answer(error) from None
