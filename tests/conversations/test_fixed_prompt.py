"""What every call carries, and the calls that miss the cache."""

import json

import pytest

from hermes_watch.demo.files import write, write_json
from tests.support.bill import Call, converse, days_ago, growing, record_sizes, system_prompt
from tests.support.costs import line
from tests.support.homes import append_log

KEY = "sk-ant-api03-" + "Ab3dEf6h" * 6
AGENTS_MD = f"## CLAUDE.md\n\nis only a heading here. Use {KEY}. " + "Be kind. " * 2000
PROMPT = system_prompt(AGENTS_MD, ["plot"], "I am Tide.", "Likes tea.")


def parts(api, session_id="s"):
    return {part["name"]: part for part in api.items(f"conversations/{session_id}/prompt")}


def test_the_system_prompt_is_split_and_masked_and_the_schemas_are_a_remainder(home, db, api):
    converse(home, db, "s", days_ago(0.5), growing(len(PROMPT) // 4 + 7000), system_prompt=PROMPT)
    found = parts(api)
    assert [*found] == ["remainder", "AGENTS.md", "base", "skill index", "MEMORY.md", "SOUL.md"]
    assert found["remainder"]["tokens"] == pytest.approx(7000, abs=1)
    assert found["AGENTS.md"]["tokens"] == pytest.approx(len(AGENTS_MD) / 4, abs=6)
    assert "Be kind." in found["AGENTS.md"]["text"]
    assert KEY not in found["AGENTS.md"]["text"]
    assert found["SOUL.md"]["text"] == "I am Tide."
    assert found["MEMORY.md"]["text"].endswith("\nLikes tea.")
    # One call paid $3 a million, and three read it from the cache.
    usd = found["AGENTS.md"]["tokens"] * (3 + 3 * 0.3) / 1e6
    assert found["AGENTS.md"]["cost_usd"] == pytest.approx(usd)
    assert 15 * usd < found["AGENTS.md"]["monthly_usd"] <= 30 * usd + 1e-9


def test_schemas_come_from_a_dump_or_the_plugin_and_are_scaled_to_the_first_call(home, db, api):
    write(home / "config.yaml", "mcp_servers: {tide-tables: {command: x}}")
    schema = {"type": "function", "function": {"name": "terminal", "description": "x" * 8000}}
    first = (len(PROMPT) + len(json.dumps(schema))) // 3
    converse(home, db, "s", days_ago(1), growing(first), system_prompt=PROMPT)
    dump = {"request": {"body": {"tools": [schema]}}}
    write_json(home / "sessions/request_dump_s_20260101_000000_000001.json", dump)
    page = api.get("conversations/s/prompt")
    assert (page["schema_source"], page["is_calibrated"]) == ("request_dump", True)
    assert sum(part["tokens"] for part in page["items"]) == pytest.approx(first, abs=3)
    filling = {p["part"]: p["tokens"] for p in api.get("conversations/s/context")["parts"]}
    assert filling["tool_schemas"] == parts(api)["terminal"]["tokens"] == pytest.approx(2690, abs=5)
    record_sizes(home, "s", read_file=1000, mcp__tide_tables__predict=1000)
    groups = {
        n: (p["toolset"], p["mcp_server"]) for n, p in parts(api).items() if p["kind"] == "tool"
    }
    assert groups == {
        "read_file": ("file", None),
        "mcp__tide_tables__predict": (None, "tide-tables"),
    }


def test_a_part_before_the_end_of_the_cached_start_costs_less_than_one_after_it(home, db, api):
    converse(
        home, db, "s", days_ago(1), [Call(len(PROMPT) // 4 + 5000, 5000)], system_prompt=PROMPT
    )
    record_sizes(home, "s", terminal=5000)
    rates = {name: p["cost_usd"] / p["tokens"] * 1e6 for name, p in parts(api).items()}
    assert (rates["terminal"], rates["AGENTS.md"]) == pytest.approx((0.3, 3), rel=0.01)


def test_a_tool_result_is_charged_for_each_later_call_until_it_is_compacted_away(home, db, api):
    calls = growing(calls=5)
    calls[0] = calls[0]._replace(tool="read_file", result="x" * 4000)
    calls[3] = calls[3]._replace(cached=0)
    converse(home, db, "s", days_ago(1), calls)
    db.compact("s", days_ago(0.9), 0, 1, "A summary.")
    db.add_message("s", days_ago(0.8), "user", "More")
    [result] = api.get("conversations/s/prompt")["tool_results"]
    assert (result["tool"], result["tokens"], result["calls"]) == ("read_file", 1000, 4)
    assert result["cost_usd"] == pytest.approx(1000 * (3 + 0.3 + 3 + 0.3) / 1e6)


def test_each_miss_has_its_reason_and_cost_on_the_chart_and_in_the_turn(home, db, api):
    start = days_ago(1)
    append_log(home, line("s", start, "conversation turn: session=s history=0 msg='Go'"))
    calls = [
        Call(20_000),
        Call(21_000, 19_900),
        Call(22_000, after_s=600),
        Call(23_000, 2000),
        Call(9000, 2000),
        Call(10_000, model="odd"),
        Call(11_000, 10_000, after_s=900, model="odd"),
    ]
    converse(home, db, "s", start, calls)
    misses = api.get("conversations/s/context")["cache_misses"]
    assert [(m["call"], m["reason"], m["tokens"]) for m in misses] == [
        (3, "idle", 21_000),
        (4, "prompt_changed", 20_000),
        (5, "compaction", 7000),
        (6, "model", 9000),
    ]
    assert (misses[0]["cost_usd"], misses[0]["idle_s"]) == pytest.approx((21_000 * 2.7e-6, 600))
    steps = api.get(f"turns/{api.items('turns')[0]['id']}")["steps"]
    marked = {n: step["cache_miss"] for n, step in enumerate(steps, 1) if step["cache_miss"]}
    assert marked == {miss.pop("call"): miss for miss in misses}


def test_a_model_that_has_no_cache_has_no_misses(home, db, api):
    converse(home, db, "s", days_ago(1), [Call(20_000), Call(21_000)])
    assert api.get("conversations/s/context")["cache_misses"] == []
