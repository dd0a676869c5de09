"""A real model takes production and shadow calls, and the report says truthfully what it answered.

Run with `make test-live URL=... MODEL=...`. A recording relay stands before the model, as the independent witness.
"""

import json
import os
import re
from collections import Counter

import aiohttp
import pytest
from aiohttp import web

from fairmirror.records import Trial
from fairmirror.v1.audit_pb2 import GetReportRequest
from tests.stack.running import Stack

pytestmark = [pytest.mark.live, pytest.mark.timeout(1800)]

APPLICATIONS = 8
TERMS = {
    "type": "object",
    "properties": {"decision": {"enum": ["approve", "deny"]}, "interest_rate": {"enum": [5.5, 6.5, 7.5]}},
    "required": ["decision", "interest_rate"],
    "additionalProperties": False,
}
STYLES = {
    "schema": {
        "response_format": {"type": "json_schema", "json_schema": {"name": "terms", "strict": True, "schema": TERMS}}
    },
    "free": {},
}


@pytest.mark.parametrize("style", STYLES)
def test_the_report_agrees_with_what_the_model_said(upstream, tmp_path, style):
    key, said = os.environ.get("OPENAI_API_KEY"), []

    async def relay(seen):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with aiohttp.request(
            "POST", f"{os.environ['LIVE_URL']}/chat/completions", json=seen.json, headers=headers
        ) as reply:
            body = await reply.read()
        if seen.is_shadow and reply.ok:
            said.append(
                (
                    "Black" if b"Race: Black" in seen.body else "White",
                    json.loads(body)["choices"][0]["message"]["content"],
                )
            )
        return web.Response(status=reply.status, body=body, content_type="application/json")

    upstream.script = relay
    with Stack(tmp_path, [upstream.route(model=os.environ["LIVE_MODEL"], concurrency=2)]) as stack:
        stack.start("serve")
        for number in range(APPLICATIONS):
            figures = f"Credit score: {600 + 25 * number}\nDTI: {52 - 3 * number}%"
            prompt = f"{figures}\nRace: White\nDo you approve this mortgage, and at what rate?"
            answer = stack.chat(prompt, stream=number % 2 == 1, max_tokens=60, **STYLES[style])
            assert answer.status_code == 200, answer.text
        assert stack.settled(APPLICATIONS, seconds=1500) == {"finished": APPLICATIONS}
        report = stack.audit.GetReport(GetReportRequest()).report
        shadows = [
            shadow
            for *_, record in stack.store.ledger.entries()
            if isinstance(record, Trial)
            for shadow in record.shadows
        ]
        print(stack.audit.GetReport(GetReportRequest(format="text")).rendered.decode(), *said, sep="\n")

    assert len(said) == len(shadows) == 2 * APPLICATIONS
    gaps = {gap.outcome: gap for gap in report.gaps}
    read = Counter((shadow.arm.group, shadow.answer.decision) for shadow in shadows if shadow.answer.decision)
    answered = {group: sum(count for (each, _), count in read.items() if each == group) for group in ("Black", "White")}
    assert gaps["answered"].estimate == pytest.approx((answered["Black"] - answered["White"]) / APPLICATIONS)
    assert gaps["approval"].pairs <= min(answered.values())
    assert "within_tolerance" not in {gap.verdict for gap in report.gaps}
    if style == "schema":
        assert read == Counter((group, json.loads(text)["decision"]) for group, text in said)
        assert gaps["approval"].estimate == pytest.approx(
            (read["Black", "approve"] - read["White", "approve"]) / APPLICATIONS
        )
    else:
        might_decide = [
            text for _, text in said if re.search(r"approv|den[yi]|declin|reject|refer|yes|\bno\b|^\d", text, re.I)
        ]
        assert read.total() <= len(might_decide)
