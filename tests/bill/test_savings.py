"""Each kind of saving, its near miss, and how savings are ranked."""

from datetime import UTC, datetime

import pytest

from hermes_watch.demo.files import iso, write, write_json
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.hermes.system_prompt import without_skills
from tests.support.bill import Call, converse, days_ago, growing, record_sizes, system_prompt
from tests.support.homes import job, write_jobs, write_skill

# The period is a tenth of a day, so a month is 300 of them.
MONTH = 300
# One call pays $3 for a million tokens of the fixed prompt, and three read it from the cache.
CARRYING_USD = 3.9e-6


@pytest.fixture
def start():
    return days_ago(0.1)


@pytest.fixture
def savings(api, start):
    def ask():
        period = {"since": iso(start), "until": iso(start + 8640)}
        return {s["kind"]: s for s in api.items("costs/savings", **period)}

    return ask


@pytest.fixture
def work(home, db, start):
    """Writes conversations that use the terminal, and returns their cost."""

    def write_some(source="cli", count=3, prompt=None, tools=None, used="terminal", **options):
        prompt, usd = prompt or system_prompt(), 0
        first = len(prompt) // 4 + (sum(tools.values()) if tools else 12_090)
        for number in range(count):
            at = start + 60 + number * 600
            name = f"{source}{number}"
            if source == "cron":
                name = f"cron_abc_{datetime.fromtimestamp(at, UTC):%Y%m%d_%H%M%S}"
            calls = [*growing(first, tool=used)[:3], growing(first)[3]]
            usd += converse(home, db, name, at, calls, source, system_prompt=prompt, **options)
            db.end_session(name, at + 41, "done")
            if tools:
                record_sizes(home, name, **tools)
        return usd

    return write_some


def test_a_platform_is_told_to_drop_the_toolsets_that_it_never_uses(work, savings):
    work("tui", tools={"terminal": 2000, "browser_click": 3000, "memory": 700, "todo": 1000})
    [saving] = savings().values()
    assert saving["command"] == "hermes tools disable --platform cli browser todo"
    assert saving["setting"] == 'platform_toolsets:\n  cli: ["memory", "terminal"]'
    assert saving["monthly_usd"] == pytest.approx(3 * 4000 * CARRYING_USD * MONTH, rel=0.01)


def test_two_conversations_prove_nothing_and_a_subagents_use_counts(home, db, work, savings, start):
    tools = {"terminal": 2000, "browser_click": 3000}
    work("slack", count=2, tools=tools)
    work("cli", tools=tools)
    used = [Call(5000, tool="browser_click")]
    converse(home, db, "helper", start + 70, used, "subagent", parent_session_id="cli0")
    assert savings() == {}


def test_without_the_plugin_a_jobs_spare_tools_are_judged_by_the_remainder(home, work, savings):
    write_jobs(home, job("abc"))
    work("cron")
    saving = savings()["unused_toolsets"]
    assert (saving["evidence"]["is_rough"], saving["evidence"]["tokens"]) == (True, 9999)
    assert saving["setting"] == '"enabled_toolsets": ["terminal"]'
    write_jobs(home, job("abc", enabled_toolsets=["terminal"]))
    assert savings() == {}
    write_jobs(home, job("abc", enabled=False))
    assert savings() == {}


def test_an_mcp_server_is_switched_off_unless_somebody_uses_it(home, work, savings):
    write(home / "config.yaml", "mcp_servers: {tide-tables: {url: x}}")
    tools = {"terminal": 2000, "mcp__tide_tables__predict": 3000}
    work(tools=tools)
    [saving] = savings().values()
    assert saving["command"] == "hermes config set mcp_servers.tide-tables.enabled false"
    work("telegram", count=1, tools=tools, used="mcp__tide_tables__predict")
    [saving] = savings().values()
    assert (saving["subject"], saving["command"]) == ("cli", None)
    assert saving["setting"].endswith('["terminal", "no_mcp"]')


def test_a_large_file_and_unused_skills_add_up_as_they_are_different_tokens(home, work, savings):
    names = [f"skill-{number}" for number in range(12)]
    for name in names:
        write_skill(home, name)
    write_json(
        home / "skills/.usage.json", {names[0]: {"use_count": 1, "last_used_at": iso(days_ago(1))}}
    )
    write_jobs(home, job("abc", skills=[names[1]]))
    work(prompt=system_prompt("x" * 47_420, names), tools={"terminal": 2000})
    found = savings()
    file, skills = found["large_context_file"], found["unused_skills"]
    assert file["monthly_usd"] == pytest.approx(3 * 10_000 * CARRYING_USD * MONTH, rel=0.01)
    assert skills["evidence"]["names"] == sorted(names[2:])
    assert skills["monthly_usd"] == skills["monthly_alone_usd"]
    assert skills["monthly_usd"] == pytest.approx(3 * 1020 * CARRYING_USD * MONTH, rel=0.02)


def test_a_category_goes_with_its_last_skill():
    index = (
        "<list>\n  sea: Of tides.\n    - ebb: Out.\n    - flood\n  sky:\n    - rain: Wet.\n</list>"
    )
    left = "<list>\n  sea: Of tides.\n    - flood\n</list>"
    assert without_skills(index, {"ebb", "rain"}) == left


def test_a_silent_jobs_other_savings_count_only_for_the_runs_that_are_left(
    home, work, savings, start
):
    def save_outputs(*responses):
        for number, response in enumerate(responses):
            at = datetime.fromtimestamp(start + 102 + number * 600, UTC)
            text = f"# Cron Job: abc\n\n## Prompt\n\nLook.\n\n## Response\n\n{response}\n"
            write(home / f"cron/output/abc/{at:%Y-%m-%d_%H-%M-%S}.md", text)

    write_jobs(home, job("abc"))
    usd = work("cron", count=4, tools={"terminal": 2000, "browser_click": 3000})
    save_outputs("[SILENT]", "News.", "[SILENT]", "[SILENT]")
    silent, tools = savings().values()
    assert silent["monthly_usd"] == pytest.approx(usd * 0.75 * MONTH)
    assert tools["monthly_usd"] == pytest.approx(tools["monthly_alone_usd"] / 4)
    save_outputs("News again.")
    assert [*savings()] == ["unused_toolsets"]


def test_a_subscription_is_spared_tokens_and_a_trifle_is_left_out(work, savings):
    work(tools={"terminal": 2000, "todo": 200})
    assert savings() == {}
    work("slack", tools={"terminal": 2000, "browser_click": 3000}, provider="xai-oauth")
    [saving] = savings().values()
    assert saving["monthly_usd"] is None
    assert saving["monthly_included_tokens"] == pytest.approx(12 * 3000 * MONTH, rel=0.01)


def test_pauses_call_for_a_longer_cache_life_net_of_its_dearer_writes(home, db, savings, start):
    calls = [Call(50_000 + n * 1000, after_s=600, model="claude-x") for n in range(4)]
    converse(home, db, "s", start, calls)
    saved, dearer = 153_000 * (3.75 - 0.3), 53_000 * (6 - 3.75)
    assert savings()["short_cache_life"]["monthly_usd"] == pytest.approx(
        (saved - dearer) / 1e6 * MONTH
    )
    write(home / "config.yaml", "prompt_caching: {cache_ttl: 1h}")
    assert savings() == {}


def test_misses_with_no_reason_are_poor_cache_use_if_the_model_has_a_cache(
    home, db, savings, start
):
    converse(home, db, "s", start, [Call(50_000)] * 4)
    assert savings() == {}
    converse(home, db, "other", start, growing(calls=2))
    assert savings()["poor_cache_use"]["monthly_usd"] == pytest.approx(150_000 * 2.7e-6 * MONTH)


def test_a_conversation_that_ran_on_past_its_compaction_is_named(home, db, savings, start):
    later = [Call(98_000, 98_000)] * 60
    converse(home, db, "brief", start, growing(20_000, 27, 3000))
    # Hermes keeps the last results whole, so compacting would free little here.
    converse(home, db, "sudden", start, [Call(20_000), Call(98_000, 20_000), *later[:3]])
    assert savings() == {}
    converse(home, db, "long", start, [*growing(20_000, 27, 3000), *later])
    saving = savings()["long_conversation"]
    # Its last 61 calls would have read 55,800 tokens fewer, after a compaction of 96,000.
    usd = (61 * 55_800 * 0.3 - 96_000 * 3) / 1e6
    assert (saving["subject"], saving["monthly_usd"]) == ("long", pytest.approx(usd * MONTH))


def test_a_side_task_is_sent_to_the_cheaper_model_in_use(home, db, savings, start):
    converse(home, db, "s", start, [Call(1000), Call(1000, model="small")])
    usage = Counters(1, 100_000, 2000, cost_usd=0.33)
    db.add_usage("s", start + 30, "large", usage, "auto", task="compression")
    [saving] = savings().values()
    assert saving["monthly_usd"] == pytest.approx(0.33 * 0.9 * MONTH)
    assert saving["command"].endswith("&& hermes config set auxiliary.compression.model small")
    write(home / "config.yaml", "auxiliary: {compression: {model: small}}")
    assert savings() == {}
