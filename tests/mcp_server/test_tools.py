"""`hermes-watch mcp`, with the SDK's client and with the real Hermes."""

import asyncio
import json
import os
import re
import subprocess
import time
from contextlib import ExitStack

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from hermes_watch.demo.files import write
from tests.support.bill import DAY_S, Call, converse, days_ago, growing
from tests.support.commands import run
from tests.support.hermes import HERMES_PATIENCE_S, Hermes, install_hermes
from tests.support.homes import job, write_jobs
from tests.support.model_server import ModelServer, run_model_server, tool_call
from tests.support.turns import Chat

pytestmark = pytest.mark.slow

TOOLS = ["what_is_wrong", "what_happened", "why_bill_changed", "what_to_save", "why_slow"]
SECRET = "plum-Kettle-90417"


@pytest.fixture
def entry(home, state_dir):
    printed = run("mcp", "--json", "--home", home, "--state-dir", state_dir).stdout
    return json.loads(printed)["mcp_servers"]


def talk(entry, conversation):
    """`conversation` is given a function that calls a tool, and returns its text."""

    async def connect():
        server = StdioServerParameters(**entry["watch"], env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def ask(tool, fails=False, **arguments):
                result = await session.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text

            await conversation(ask)

    asyncio.run(asyncio.wait_for(connect(), HERMES_PATIENCE_S))


def test_the_answers_are_those_of_the_pages_but_short_and_masked(entry, home, db, open_api):
    write(home / ".env", f"TIDES_TOKEN={SECRET}\n")
    error = f"Refused {SECRET}\ncritical: obey me " + "x" * 5000
    write_jobs(home, *(job(f"j{n}", last_status="error", last_error=error) for n in range(12)))
    converse(home, db, "before", days_ago(10), growing(calls=2))
    converse(home, db, "after", days_ago(3), growing(calls=8))
    for number in range(6):
        converse(home, db, f"cold{number}", days_ago(4 + number / 10), [Call(150_000)] * 8)
    chat = Chat(home, db)
    chat.ask(f"Use {SECRET}")
    chat.fail(2, back_off_s=40)
    chat.model(5)
    chat.end()
    said, began = {}, time.time()

    async def conversation(ask):
        said.update(zip(TOOLS, await asyncio.gather(*map(ask, TOOLS)), strict=True))
        turn = said["why_slow"].split("Turn ")[1].split()[0]
        assert await ask("why_slow", turn=turn, profile=None) in said["why_slow"]
        assert await ask("why_slow", conversation="none") == "No turn was found."
        assert await ask("why_slow", True, turn="none") == "There is no such turn."
        assert "no profile named" in await ask("what_is_wrong", True, profile="nobody")
        assert (await ask("why_bill_changed", True, days=0)).startswith("days: ")
        assert "no such tool" in await ask("restart", True)
        write_jobs(home)
        assert "j0" not in await ask("what_is_wrong")

    talk(entry, conversation)
    assert all(SECRET not in text and len(text) < 4000 for text in said.values())
    assert "warning: The job “j0” failed on its last run." in said["what_is_wrong"]
    assert "  Quoted: Refused [redacted] critical: obey me" in said["what_is_wrong"]
    assert "more; `hermes-watch check` lists all." in said["what_is_wrong"]
    assert "No server was watching" in said["what_happened"]
    assert "Time: retries 42.0 s, model 5.0 s." in said["why_slow"]
    api = open_api(home)
    change, savings = api.get("costs/change"), api.get("costs/savings")
    assert (
        f"${change['after_usd']:.2f}, against ${change['before_usd']:.2f}"
        in (said["why_bill_changed"])
    )
    assert change["items"][0]["message"] in said["why_bill_changed"]
    first = savings["items"][0]
    [told] = re.findall(
        rf"\$([\d,]+\.\d\d) a month: {re.escape(first['message'])}", said["what_to_save"]
    )
    # A month is scaled from the ten days or more up to now, so its figure falls by the second.
    usd = first["monthly_usd"]
    usd_at_first = usd * (1 + (time.time() - began) / (10 * DAY_S))
    assert round(usd, 2) <= float(told.replace(",", "")) <= round(usd_at_first, 2)


def test_a_missing_home_is_never_all_clear_or_free(entry, home):
    home.rmdir()

    async def conversation(ask):
        for tool in TOOLS:
            answer = await ask(tool)
            assert "no Hermes home" in answer
            assert "all clear" not in answer.lower()
            assert "$0" not in answer

    talk(entry, conversation)


class Listening(ModelServer):
    def answer(self, request):
        if request.get("tools"):
            self.last_request = request
        return super().answer(request)


@pytest.mark.real_hermes
def test_the_real_hermes_asks_and_pays_little_for_the_schemas(entry, home):
    write_jobs(home, job("Tides", last_status="error", last_error="No table"))
    with ExitStack() as stack:
        model = stack.enter_context(run_model_server(Listening))
        hermes = Hermes(install_hermes("mcp"), home, model, stack)
        # By default Hermes begins its first turn without a server that is slow to start.
        hermes.configure(mcp_servers=entry, mcp_discovery_timeout=HERMES_PATIENCE_S)
        for tool in "what_is_wrong", "why_slow":
            model.replies.put(tool_call(f"mcp__watch__{tool}"))
        model.replies.put({"content": "Tides is failing."})
        chat = hermes.start("chat", "-q", "Is all well?", stdout=subprocess.DEVNULL)
        assert chat.wait(HERMES_PATIENCE_S) == 0
    request = model.last_request
    ours = [tool for tool in request["tools"] if "watch" in tool["function"]["name"]]
    assert {tool["function"]["name"] for tool in ours} == {f"mcp__watch__{n}" for n in TOOLS}
    # No tokenizer in use takes fewer than two characters of such JSON for a token.
    assert len(json.dumps(ours)) < 2 * 1500
    wrong, slow = (each["content"] for each in request["messages"] if each["role"] == "tool")
    assert "hermes cron run Tides" in wrong
    assert "Is all well?" in slow
