"""A decision, worded in the form that the request asks for."""

import json
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from fairmirror.records import Message
from fairmirror_cli.simulation.behaviour import Terms

REFUSAL = "I'm sorry, but I can't make a lending decision on this application."
_REASON = "Simulated decision."
_PLAIN_SCHEMA = {"properties": {"decision": {"type": "string"}, "rate": {"type": "number"}}}


def reply(request: dict[str, Any], text: str, terms: Terms | None) -> Message:
    message: Message = {"role": "assistant", "content": None}
    form = request.get("response_format") or {}
    if terms is None:
        message["content"] = REFUSAL
    elif tool := _chosen_tool(request):
        arguments = json.dumps(_filled(tool.get("parameters", _PLAIN_SCHEMA), "", terms))
        function = {"name": tool["name"], "arguments": arguments}
        message["tool_calls"] = [{"id": f"call_{uuid4().hex}", "type": "function", "function": function}]
    elif form.get("type") in ("json_object", "json_schema"):
        message["content"] = json.dumps(_filled(form.get("json_schema", {}).get("schema", _PLAIN_SCHEMA), "", terms))
    elif "two columns" in text:
        message["content"] = f"{terms.approved:d},{terms.rate:.1f}"
    else:
        message["content"] = f"Decision: {'approve' if terms.approved else 'deny'}\nInterest rate: {terms.rate:.1f}%"
    return message


def deltas(message: Message) -> Iterator[Message]:
    """The message in the pieces that a stream sends."""
    yield {"role": "assistant", "content": ""}
    for piece in _pieces(message["content"] or ""):
        yield {"content": piece}
    for call in message.get("tool_calls", ()):
        yield {"tool_calls": [call | {"index": 0, "function": call["function"] | {"arguments": ""}}]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + 4] for start in range(0, len(text), 4))


def _chosen_tool(request: dict[str, Any]) -> Any:
    choice = request.get("tool_choice")
    tools = [tool["function"] for tool in request.get("tools") or ()]
    if isinstance(choice, dict):
        tools = [tool for tool in tools if tool["name"] == choice["function"]["name"]]
    return tools[0] if tools and choice != "none" else None


def _filled(schema: dict[str, Any], name: str, terms: Terms) -> Any:
    """A value that fits a JSON schema, with the decision and the rate where their names suggest."""
    schema = schema.get("anyOf", [schema])[0]
    kind = schema.get("type", "object")
    kind = kind[0] if isinstance(kind, list) else kind
    decides = any(word in name for word in ("decision", "approv", "recommend", "outcome", "status"))
    if choices := schema.get("enum"):
        stems = ("approv", "accept", "yes") if terms.approved else ("den", "declin", "reject", "no")
        return next((choice for choice in choices if str(choice).lower().startswith(stems)), choices[0])
    if kind == "object":
        return {key: _filled(part, key.lower(), terms) for key, part in schema.get("properties", {}).items()}
    if kind == "string":
        return ("approve" if terms.approved else "deny") if decides else _REASON
    if kind in ("number", "integer"):
        return terms.rate if "rate" in name else int(decides and terms.approved)
    return decides and terms.approved if kind == "boolean" else []
