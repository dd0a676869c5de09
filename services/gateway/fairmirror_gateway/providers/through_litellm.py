"""Calls through LiteLLM, held to one attempt and to the arguments that the route and the OpenAI API allow."""

import os

# Unless told otherwise before it is imported, LiteLLM downloads lists from the internet and loads any .env file.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx
import litellm
from litellm._internal_context import is_internal_call
from litellm.exceptions import BadRequestError, ContentPolicyViolationError
from litellm.llms.custom_httpx.async_client_cleanup import close_litellm_async_clients
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
from litellm.passthrough import allm_passthrough_route

from fairmirror.access import is_loopback
from fairmirror.errors import UserError
from fairmirror.routes import Upstream
from fairmirror_gateway.forwarding.calls import (
    CHAT,
    DROPPED_HEADER,
    JSON_HEADERS,
    Call,
    CallError,
    Response,
    decode_object,
    is_rate_limit_header,
    no_answer,
)
from fairmirror_gateway.providers.endpoints import Endpoint, missing_key

litellm.suppress_debug_info = True
litellm.turn_off_message_logging = True
for _name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
    logging.getLogger(_name).handlers.clear()  # they print prompts and providers' errors

# Anything else could be one of LiteLLM's own arguments, such as api_base, callbacks or mock_response.
CHAT_PARAMETERS = frozenset(
    "messages frequency_penalty logit_bias logprobs max_completion_tokens max_tokens n parallel_tool_calls "  # noqa: SIM905
    "presence_penalty reasoning_effort response_format seed service_tier stop stream stream_options temperature "
    "thinking tool_choice tools top_k top_logprobs top_p user verbosity function_call functions".split()
)


class _ThroughLiteLLM:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    def _one_attempt(self) -> asyncio.Timeout:
        # Otherwise LiteLLM queues each prompt for its own logging, which costs three times what the call does.
        is_internal_call.set(True)
        return asyncio.timeout(self._timeout)


class Relayed(_ThroughLiteLLM):
    """Shadow calls to an OpenAI-compatible upstream, by LiteLLM's pass-through route, which alters neither body."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        super().__init__(timeout)
        self._endpoint = endpoint
        _bypass_proxy_for_loopback(endpoint.base)
        self._client = AsyncHTTPHandler(timeout, follow_redirects=False)

    async def send(self, call: Call) -> Response:
        try:
            async with self._one_attempt():
                answer = await allm_passthrough_route(
                    method="POST",
                    endpoint=CHAT,
                    model=f"hosted_vllm/{self._endpoint.model}",
                    api_base=self._endpoint.base,
                    api_key=self._endpoint.key,
                    content=self._endpoint.body_of(call),
                    request_headers={"x-pass-content-type": "application/json"},
                    client=self._client,
                    num_retries=0,
                )
        except httpx.HTTPStatusError as error:
            answer = error.response
        except Exception as error:
            raise no_answer(error) from None
        assert isinstance(answer, httpx.Response)
        return Response(answer.status_code, answer.headers.items(), answer.content)

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]


class Translated(_ThroughLiteLLM):
    """Calls to a provider with a protocol of its own, such as Anthropic, Azure, Bedrock or Vertex."""

    def __init__(self, upstream: Upstream, key: str | None, timeout: float) -> None:
        base = str(upstream.api_base).rstrip("/") if upstream.api_base else None
        try:
            litellm.get_llm_provider(upstream.model, api_base=base)
        except BadRequestError:
            raise UserError(
                f"no provider is known for {upstream.model}: write provider/model, or set api_base"
            ) from None
        for variable in litellm.validate_environment(upstream.model)["missing_keys"] if key is None else []:
            if variable.endswith("API_KEY"):
                raise missing_key(upstream, variable)
        super().__init__(timeout)
        _bypass_proxy_for_loopback(base or "")
        self._arguments: dict[str, Any] = {
            "model": upstream.model,
            "api_base": base,
            "api_version": upstream.api_version,
            "api_key": key or None,
            "timeout": timeout,
            "max_retries": 0,
            "num_retries": 0,
        }

    async def send(self, call: Call) -> Response:
        if call.path != CHAT:
            raise CallError(404, "unsupported_endpoint", f"/v1/{call.path} needs an OpenAI-compatible upstream")
        # Decoded afresh, because LiteLLM changes the messages that it is given.
        fields = decode_object(call.body)
        parameters = {name: value for name, value in fields.items() if name in CHAT_PARAMETERS}
        dropped = sorted(
            name for name in fields.keys() - CHAT_PARAMETERS - {"model"} if name.isascii() and name.isidentifier()
        )
        try:
            async with self._one_attempt():
                answer = await litellm.acompletion(**parameters, **self._arguments)
        except TimeoutError as error:
            raise no_answer(error) from None
        except Exception as error:
            return _failure(error)
        headers = _limits(answer._hidden_params.get("additional_headers") or {})
        if dropped:
            headers.append((DROPPED_HEADER, ",".join(dropped)[:1000]))
        if not isinstance(answer, litellm.CustomStreamWrapper):
            return Response(200, [*JSON_HEADERS, *headers], answer.model_dump_json().encode())
        return Response(
            200, [("Content-Type", "text/event-stream"), *headers], chunks=_events(answer), close=answer.aclose
        )

    async def close(self) -> None:
        await close_litellm_async_clients()  # type: ignore[no-untyped-call]


def _bypass_proxy_for_loopback(base: str) -> None:
    """As production calls do. LiteLLM takes its word on proxies only from the environment."""
    host, exempt = httpx.URL(base).host, os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    if is_loopback(host) and exempt != "*":
        os.environ["no_proxy"] = ",".join({host, *exempt.split(",")} - {""})


async def _events(stream: litellm.CustomStreamWrapper) -> AsyncIterator[bytes]:
    try:
        async for chunk in stream:
            yield b"data: " + chunk.model_dump_json(exclude_none=True).encode() + b"\n\n"
    except Exception as error:
        raise no_answer(error) from None
    yield b"data: [DONE]\n\n"


def _failure(error: Exception) -> Response:
    code = "content_filter" if isinstance(error, ContentPolicyViolationError) else "upstream_error"
    response = CallError(
        getattr(error, "status_code", 502), code, getattr(error, "message", type(error).__name__)
    ).response()
    response.headers = [*JSON_HEADERS, *_limits(getattr(error, "litellm_response_headers", None) or {})]
    return response


def _limits(headers: Mapping[str, Any]) -> list[tuple[str, str]]:
    named = ((name.lower().removeprefix("llm_provider-"), str(value)) for name, value in headers.items())
    return [*{name: value for name, value in named if is_rate_limit_header(name)}.items()]
