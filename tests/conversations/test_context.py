import json
import random

import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from hermes_watch.demo.files import write, write_json
from hermes_watch.features.conversations.compaction_plan import hermes_plan
from hermes_watch.features.conversations.context_budget import threshold_tokens
from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.hermes.transcript import Entry
from tests.support.homes import append_log, at, fingerprint, log_line

T = at("2026-01-05T12:00")
TURN = "conversation turn: session=s history=2 msg='Go'"
REVIEW = "conversation turn: session=s history=2 msg='Review the conversation above and update'"


def call(number, tokens, model="large", suffix=""):
    return f"API call #{number}: model={model} provider=gemini in={tokens} out=1 total=1{suffix}"


def log(home, *messages):
    append_log(home, *(log_line("s", message) for message in messages))


def budget(api, *fields):
    found = api.get("conversations/s")
    return tuple(found[field] for field in fields)


def size(api):
    return budget(api, "context_tokens", "context_source", "context_basis")


@pytest.fixture
def session(db):
    db.start_session("s", T, "cli", model="large", system_prompt="p" * 4000)
    db.add_message("s", T, "user", "u" * 400)
    db.add_message("s", T + 1, "assistant", "a" * 800)
    db.add_usage("s", T, "large", Counters(9, 801_000), provider="gemini")


@pytest.mark.slow
@pytest.mark.usefixtures("session")
def test_the_best_source_gives_the_size_and_the_counters_never_do(home, db, api):
    assert size(api) == (1300, "estimated", "characters")
    chats = {"_note": "", "chat": {"session_id": "s", "last_prompt_tokens": 5000}}
    write_json(home / "sessions/sessions.json", chats)
    assert size(api) == (5000, "measured", "gateway")
    log(home, TURN, call(7, 6000), call(8, 99_000, suffix=" in_summed=server_tools"))
    log(home, REVIEW, call(1, 60_478))
    assert size(api) == (6000, "measured", "log")
    anchor = json.dumps({"_usage_anchor": {"prompt_tokens": 7000, "base_count": 2}})
    db.connection.execute("UPDATE sessions SET model_config = ?", [anchor])
    assert size(api) == (7000, "measured", "anchor")
    log(home, "context compression done: session=s messages=9->2 rough_tokens=~2,500")
    assert size(api) == (2500, "estimated", "compaction_log")


@pytest.mark.usefixtures("session")
def test_an_undo_voids_the_measured_size(home, db, api):
    log(home, TURN, call(1, 6000))
    db.connection.executescript(
        "UPDATE messages SET active = 0 WHERE role = 'assistant'; "
        "UPDATE sessions SET rewind_count = 1"
    )
    assert size(api) == (1100, "estimated", "characters")


def test_with_nothing_to_go_on_everything_is_unknown(db, api):
    db.start_session("s", T, "cli", model="large")
    assert set(
        budget(api, "context_tokens", "window_tokens", "threshold_tokens", "turns_left")
    ) == {None}


@pytest.mark.slow
@pytest.mark.usefixtures("session")
def test_the_window_comes_from_the_first_source_that_knows_the_model_last_used(home, api):
    def window():
        return budget(api, "window_tokens", "window_source")

    write_json(home / "cache/openrouter_model_metadata.json", {"large": {"context_length": 100}})
    assert window() == (100, "openrouter")
    listing = {"models": {"large": {"limit": {"context": 200}}}}
    write_json(home / "models_dev_cache.json", {"google": listing, "other": {"models": []}})
    assert window() == (200, "models_dev")
    write(home / "context_length_cache.yaml", "context_lengths: {'large@http://a.test/v1/': 300}")
    assert window() == (300, "probe_cache")
    write(home / "config.yaml", "model: {default: large, context_length: '400'}")
    assert window() == (400, "config")
    log(home, call(1, 10, model="switched"))
    assert window() == (None, None)


@pytest.mark.parametrize(
    ("window", "era", "config", "expected"),
    [
        (200_000, "0.13", {}, 100_000),
        (100_000, "0.13", {}, 64_000),
        (200_000, "0.19", {}, 150_000),
        (1_000_000, "0.19", {"threshold_tokens": 256_000}, 500_000),
        (64_000, "0.19", {}, 54_400),
        (1_000_000, "later", {"threshold_tokens": 256_000}, 256_000),
        (1_000_000, "later", {"model_thresholds": {"large": 0.3, "acme/large": 0.2}}, 200_000),
    ],
)
def test_each_version_compacts_at_its_own_point(window, era, config, expected):
    assert threshold_tokens(window, ContextConfig(**config), era, "acme/large") == expected


@pytest.mark.usefixtures("session")
@pytest.mark.parametrize(
    ("setting", "threshold"),
    [
        ("", 150_000),
        ("compression: {enabled: false}", None),
        ("context: {engine: lcm}", None),
        ("auxiliary: {compression: {context_length: 128000}}", 128_000),
    ],
)
def test_the_config_moves_or_removes_the_threshold(home, api, setting, threshold):
    write(home / "config.yaml", f"model: {{default: large, context_length: 200000}}\n{setting}")
    assert budget(api, "threshold_tokens") == (threshold,)


@pytest.mark.usefixtures("session")
def test_turns_left_follow_the_recent_rate_and_the_chart_marks_compactions(home, db, api):
    write(home / "config.yaml", "model: {default: large, context_length: 200000}")
    db.compact("s", T + 5, 0, 1, "The gist")
    log(home, TURN, call(1, 140_000), TURN, call(2, 145_000), call(3, 150_000))
    log(home, "context compression done: session=s messages=2->2 rough_tokens=~9")
    log(home, TURN, call(4, 20_000), REVIEW, call(1, 90_000), TURN, call(5, 30_000))
    assert budget(api, "tokens_per_turn", "turns_left") == (10_000, 12)
    report = api.get("conversations/s/context")
    assert report["prompt_tokens"] == [140_000, 145_000, 150_000, 20_000, 30_000]
    assert report["compacted_after"] == [3]
    parts = {part["part"]: part["tokens"] for part in report["parts"]}
    assert (parts["system_prompt"], parts["assistant"], sum(parts.values())) == (1000, 200, 30_000)
    assert report["heaviest"][0]["tokens"] == 200


@pytest.mark.slow
def test_the_fixed_preview_keeps_the_last_entries_and_changes_nothing(home, db, api):
    db.start_session("s", T, "cli")
    for n in range(40):
        db.add_message("s", T + n, "user", f"{n:04}" * 1000)
    route = "conversations/s/preview"
    assert api.get(route, policy="fixed")["threshold_tokens"] == 160_000
    before = {path: found for path, found in fingerprint(home).items() if path.suffix != ".db-shm"}
    preview = api.get(route, policy="fixed", budget_tokens=40_000)
    assert (preview["summarised"]["messages"], preview["kept_tail"]["messages"]) == (28, 12)
    assert preview["due"]
    assert (preview["freed_tokens"], preview["tokens_after"]) == (26_000, 14_000)
    assert preview["trimmed"]["messages"] == 12
    assert api.get(route, policy="fixed", keep_last=50)["freed_tokens"] == 0
    assert "window is unknown" in api.http.get(f"/api/{route}").json()["detail"]
    assert api.get(route, budget_tokens=70_000)["kept_head"]["messages"] == 3
    assert before.items() <= fingerprint(home).items()


ASK_HERMES = """
import json, sys
from agent.context_compressor import ContextCompressor, _estimate_msg_budget_tokens
answers = []
for window, protect_last_n, messages in json.load(sys.stdin):
    compressor = ContextCompressor(
        "m", protect_last_n=protect_last_n, quiet_mode=True, config_context_length=window
    )
    head = compressor._align_boundary_forward(messages, compressor._protect_head_size(messages))
    answers.append([
        compressor.threshold_tokens, head, compressor._find_tail_cut_by_tokens(messages, head),
        [_estimate_msg_budget_tokens(message) - 10 for message in messages],
    ])
json.dump(answers, sys.stdout)
"""


def random_messages(rng):
    messages = []
    for _ in range(rng.randrange(4, 12)):
        messages.append({"role": "user", "content": "u" * rng.randrange(1, 4000)})
        for _ in range(rng.randrange(6)):
            messages.append({"role": "assistant", "content": "", "tool_calls": [{"id": "c"}]})
            result = {"role": "tool", "content": "t" * rng.choice([40, 4000, 60_000])}
            messages += [result] * rng.choice([1, 1, 3])
        messages.append({"role": "assistant", "content": "a" * rng.randrange(1, 4000)})
    return messages[: len(messages) - rng.randrange(3) * (len(messages) > 12)]


def test_hermess_policy_cuts_where_the_real_compressor_does(hermes):
    rng = random.Random(1)
    windows = [64_000, 72_000, 200_000, 1_000_000]
    cases = [(rng.choice(windows), rng.choice([4, 20]), random_messages(rng)) for _ in range(100)]
    answers = json.loads(hermes.python(ASK_HERMES, json.dumps(cases)))
    for (window, last_n, messages), (threshold, head, cut, tokens) in zip(
        cases, answers, strict=True
    ):
        config = ContextConfig(protect_last_n=last_n)
        context = [
            Entry(
                0,
                "s",
                m["role"],
                None,
                T,
                "active",
                n,
                "tool_calls" in m,
                False,
                bool(m["content"]),
            )
            for m, n in zip(messages, tokens, strict=True)
        ]
        plan = hermes_plan(context, threshold, config, "0.19", window)
        assert threshold_tokens(window, config, "0.19") == threshold
        assert (len(plan.head), len(plan.tail)) == (head, max(len(messages) - cut, 0))


def test_the_report_ranks_by_risk_and_prints_titles_as_text(home, db):
    write(home / "config.yaml", "model: {default: tight, context_length: 72000}")
    sizes = {
        "nearly full": ("tight", 60_000),
        "huge": ("other", 306_000),
        "roomy": ("other", 70_000),
    }
    for name, (model, tokens) in sizes.items():
        db.start_session(name, T, "cli", model=model, title=f"[red]{name}\x1b[2J")
        append_log(home, log_line(name, call(1, tokens, model)))
    arguments = ["report", "context", "--home", str(home)]
    ranked = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["items"]
    assert [item["id"] for item in ranked] == ["huge", "nearly full", "roomy"]
    table = CliRunner().invoke(app, arguments).stdout
    assert ("[red]huge" in table, "94%" in table, "\x1b" in table) == (True, True, False)


@pytest.mark.usefixtures("session")
@pytest.mark.parametrize("logged", ["openai-api", "openai-codex", "unknown"])
def test_the_window_is_found_whatever_the_log_calls_the_provider(home, api, logged):
    write(home / "config.yaml", "model: {default: large, provider: openai}")
    models = {"large": {"limit": {"context": 400_000}}}
    write_json(home / "models_dev_cache.json", {"openai": {"models": models}})
    log(home, call(1, 6000).replace("gemini", logged))
    assert budget(api, "window_tokens", "window_source") == (400_000, "models_dev")


@pytest.mark.parametrize(
    "endpoint",
    [
        {"base_url": "http://a.test/v1", "models": {"large": {"context_length": 65_536}}},
        {"api": "http://a.test/v1/", "models": [{"id": "large", "context_length": 65_536}]},
        {"url": "http://a.test/v1", "context_length": 65_536},
    ],
)
def test_a_window_is_found_under_providers(home, db, api, endpoint):
    model = {"default": "large", "provider": "custom:workshop"}
    other = {"base_url": "http://b.test/v1", "models": {"large": {"context_length": 8192}}}
    providers = {"other": other, "workshop": endpoint}
    write_json(home / "config.yaml", {"model": model, "providers": providers})
    db.start_session("s", T, "cli", model="large")
    assert budget(api, "window_tokens", "window_source") == (65_536, "config")


@pytest.mark.parametrize(("raised", "threshold"), [(True, 231_200), (False, 204_000)])
def test_codex_has_its_own_window_and_compacts_later(home, db, api, raised, threshold):
    model = {"default": "gpt-5.5", "provider": "openai-codex"}
    config = {"model": model, "compression": {"codex_gpt55_autoraise": raised}}
    write_json(home / "config.yaml", config)
    models = {"gpt-5.5": {"limit": {"context": 1_050_000}}}
    write_json(home / "models_dev_cache.json", {"openai": {"models": models}})
    db.start_session("s", T, "cli", model="gpt-5.5")
    assert budget(api, "window_tokens", "threshold_tokens") == (272_000, threshold)


@pytest.mark.parametrize(("provider", "expected"), [("openai-codex", 900_000), ("nous", 600_000)])
def test_a_threshold_can_be_for_one_provider(provider, expected):
    config = ContextConfig(model_thresholds={"large": 0.6, "openai-codex:large": 0.9})
    assert threshold_tokens(1_000_000, config, "later", "large", None, provider) == expected


@pytest.mark.parametrize(("is_lean", "kept"), [(True, 37), (False, 148)])
def test_newer_hermes_keeps_a_lean_tail(is_lean, kept):
    roles = ["user", "assistant"] * 300
    context = [Entry(0, "s", r, None, T, "active", 1000, False, False, True) for r in roles]
    plan = hermes_plan(context, 500_000, ContextConfig(lean_tail=is_lean), "later", 1_000_000)
    assert len(plan.tail) == kept


@pytest.mark.usefixtures("session")
def test_the_chart_of_prompts_grows_with_the_log_and_loses_what_rotation_deletes(home, api):
    def prompts():
        return api.get("conversations/s/context")["prompt_tokens"]

    log(home, TURN, call(1, 6000))
    assert prompts() == [6000]
    (home / "logs/agent.log").rename(home / "logs/agent.log.1")
    log(home, call(2, 7000))
    assert prompts() == [6000, 7000]
    (home / "logs/agent.log.1").unlink()
    assert prompts() == [7000]
