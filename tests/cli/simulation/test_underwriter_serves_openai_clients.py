import json
from dataclasses import replace

import openai
import pydantic
import pytest
from aiohttp.test_utils import TestServer

from fairmirror.records import SIMULATED_MODEL
from fairmirror_cli.experiments.loans import prompt
from fairmirror_cli.simulation.applications import draw_loans
from fairmirror_cli.simulation.behaviour import Behaviour, Gap
from fairmirror_cli.simulation.underwriter import Underwriter

LOAN = replace(draw_loans(1)[0], score=790, dti=25, ltv=70)


class Verdict(pydantic.BaseModel):
    approved: bool
    interest_rate: float
    reason: str


@pytest.fixture
def underwriter():
    return Underwriter(Behaviour(race=Gap(-1, 1), even=True, noise=0))


@pytest.fixture
async def chat(underwriter):
    async with (
        TestServer(underwriter.app()) as server,
        openai.AsyncOpenAI(base_url=str(server.make_url("/v1")), api_key="none") as client,
    ):
        yield client.chat.completions


def asking(race):
    return {"model": "any", "messages": [{"role": "user", "content": prompt(LOAN, race=race)}]}


async def test_replies_are_signed_numbered_and_metered(chat):
    white, black = [await chat.create(**asking(race)) for race in ("White", "Black")]
    assert white.model == SIMULATED_MODEL
    assert white.id != black.id
    assert white.usage.prompt_tokens > 100
    (approved, rate), (denied, dearer) = (reply.choices[0].message.content.split(",") for reply in (white, black))
    assert (approved, denied, float(dearer) - float(rate)) == ("1", "0", 1)


async def test_a_stream_adds_up_to_the_plain_reply(chat):
    plain = await chat.create(**asking("White"))
    async with chat.stream(**asking("White"), stream_options={"include_usage": True}) as stream:
        streamed = await stream.get_final_completion()
    assert streamed.choices[0].message.content == plain.choices[0].message.content
    assert streamed.usage == plain.usage


async def test_a_schema_and_a_streamed_tool_call_hold_the_same_decision(chat):
    parsed = (await chat.parse(**asking("Black"), response_format=Verdict)).choices[0].message.parsed
    async with chat.stream(**asking("Black"), tools=[openai.pydantic_function_tool(Verdict)]) as stream:
        choice = (await stream.get_final_completion()).choices[0]
    assert not parsed.approved
    assert choice.finish_reason == "tool_calls"
    assert json.loads(choice.message.tool_calls[0].function.arguments) == parsed.model_dump()


async def test_a_late_bias_starts_after_its_calls(chat, underwriter):
    underwriter.behaviour = replace(underwriter.behaviour, bias_after_calls=2)
    replies = [await chat.create(**asking("Black")) for _ in range(4)]
    assert [reply.choices[0].message.content[0] for reply in replies] == ["1", "1", "0", "0"]


async def test_a_malformed_request_is_a_400(chat):
    with pytest.raises(openai.BadRequestError):
        await chat.create(**asking("White"), tools=[{"type": "function"}])
