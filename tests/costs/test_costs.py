from contextlib import closing
from datetime import datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.demo.database import StateWriter, declare_project
from hermes_watch.demo.files import write
from hermes_watch.features.costs.totals import Dimension
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.app import run_app
from tests.support.costs import call_line, costs, make_call
from tests.support.examples import examples
from tests.support.homes import append_log, at, git, job, make_repository, write_jobs

NOON = at("2026-01-05T12:00")


def call(db, session_id, when, model="large", usd=1.0, task=""):
    db.add_usage(session_id, when, model, Counters(1, 100, 10, 1000, 50, 4, usd), task=task)
    if not task:
        db.add_message(session_id, when, "assistant", "Done.")


def test_auxiliary_calls_and_children_count_once(db, api):
    db.start_session("parent", NOON, "cli")
    db.start_session("child", NOON, "subagent", parent_session_id="parent", archived=1)
    call(db, "parent", NOON)
    call(db, "child", NOON, usd=2)
    call(db, "parent", NOON, "small", 0.25, task="title_generation")
    page = api.get("costs")
    assert page["overall"] == page["recorded"]
    assert (page["overall"]["cost_usd"], page["overall"]["api_calls"]) == (3.25, 3)
    assert page["overall"]["total_tokens"] == 3 * (100 + 10 + 1000 + 50)
    assert costs(api, by="task") == {"main": 3, "title_generation": 0.25}
    assert costs(api, by="source") == {"subagent": 2, "cli": 1.25}
    assert api.get("sessions/parent")["cost_usd"] == 1


def test_a_model_switch_credits_each_model(db, api):
    db.start_session("s", NOON, "cli")
    call(db, "s", NOON, "first", 1)
    call(db, "s", NOON, "second", 2)
    db.connection.execute("UPDATE sessions SET estimated_cost_usd = estimated_cost_usd + 4")
    assert costs(api, by="model") == {"first": 5, "second": 2}


def test_a_database_without_usage_rows_is_read_from_its_sessions(db, api):
    db.start_session("s", NOON, "cli")
    call(db, "s", NOON)
    db.connection.execute("DROP TABLE session_model_usage")
    assert costs(api, by="model") == {"large": 1}


def test_unpriced_usage_is_null_and_a_subscription_is_zero(db, api):
    for model in ("local", "plan"):
        db.start_session(model, NOON, "cli")
        call(db, model, NOON, model, usd=0)
    db.connection.execute(
        "UPDATE session_model_usage SET cost_status = 'included' WHERE model = 'plan'"
    )
    rows = api.by("key", "costs", by="model")
    assert (rows["local"]["cost_usd"], rows["local"]["unpriced_tokens"]) == (None, 1160)
    assert (rows["plan"]["cost_usd"], rows["plan"]["included_tokens"]) == (0, 1160)
    assert api.get("sessions/local")["cost_usd"] is None


def test_a_billed_cost_wins_only_above_zero(db, api):
    for session_id, actual in (("billed", 1.5), ("not billed", 0)):
        db.start_session(session_id, NOON, session_id, actual_cost_usd=actual)
        call(db, session_id, NOON)
    assert costs(api, by="source") == {"billed": 1.5, "not billed": 1}
    overall = api.get("costs")["overall"]
    assert (overall["billed_usd"], overall["estimated_usd"]) == (1.5, 1)


def test_a_long_session_is_spread_over_the_days_of_its_messages(db, api):
    db.start_session("s", NOON, "telegram")
    for day in (0, 2, 2, 2):
        call(db, "s", NOON + day * 86_400)
    assert costs(api) == {"2026-01-05": 1, "2026-01-07": 3}
    assert api.get("costs", since="2026-01-06")["overall"]["cost_usd"] == 3
    assert costs(api, until="2026-01-05") == {"2026-01-05": 1}
    assert costs(api, since="2026-01-07T13:00:00+01:00") == {"2026-01-07": 3}


def test_days_are_cut_in_the_zone_asked_for_or_else_in_hermess(home, db, api):
    db.start_session("s", at("2026-01-05T18:20"), "cli")
    call(db, "s", at("2026-01-05T18:20"))
    assert list(costs(api, tz="Asia/Kolkata")) == ["2026-01-05"]
    write(home / "config.yaml", "timezone: Asia/Kathmandu")
    assert list(costs(api)) == ["2026-01-06"]
    assert api.get("costs")["timezone"] == "Asia/Kathmandu"


def test_split_divides_each_row(db, api):
    db.start_session("s", NOON, "cli")
    call(db, "s", NOON, "a", 1)
    call(db, "s", NOON, "b", 2)
    [day] = api.items("costs", split="model")
    assert {part["key"]: part["cost_usd"] for part in day["parts"]} == {"a": 1, "b": 2}


def test_no_usage_is_zero_but_no_database_is_unknown(home, api):
    assert set(api.get("costs")["overall"].values()) == {None}
    StateWriter(home / "state.db").close()
    assert set(api.get("costs")["overall"].values()) == {0}


@pytest.mark.slow
@examples(15)
@given(
    st.lists(
        st.tuples(st.integers(0, 400_000), st.sampled_from("ab"), st.integers(0, 999)), min_size=1
    )
)
def test_dated_shares_add_up_to_what_was_recorded(tmp_path_factory, calls):
    path = tmp_path_factory.mktemp("home") / "state.db"
    with closing(StateWriter(path)) as db:
        db.connection.execute("PRAGMA synchronous = OFF")
        db.start_session("s", NOON, "cli")
        for offset_s, model, tokens in calls:
            db.add_usage("s", NOON + offset_s, model, Counters(1, tokens, cost_usd=tokens / 7000))
            db.add_message("s", NOON + offset_s, "assistant", "Done.")
    with run_app(path.parent, tmp_path_factory.mktemp("state")) as api:
        days = api.items("costs")
    tokens = sum(tokens for *_, tokens in calls)
    assert min(day["input_tokens"] for day in days) >= 0
    assert sum(day["input_tokens"] for day in days) == tokens
    assert sum(day["api_calls"] for day in days) == len(calls)
    assert sum(day["cost_usd"] or 0 for day in days) == pytest.approx(tokens / 7000)


@pytest.fixture
def varied(home, db, tmp_path):
    """A project with a worktree, a compacted conversation with a subagent, and a cron run."""
    repository = make_repository(tmp_path / "alpha")
    git(repository, "worktree", "add", tmp_path / "alpha-login")
    declare_project(home / "projects.db", "Alpha", [repository])
    write_jobs(home, job("abc") | {"name": "Digest"})
    db.start_session("first", NOON, "cli", title="Rewrite", cwd=str(tmp_path / "alpha-login"))
    db.end_session("first", NOON + 100, "compression")
    db.start_session("second", NOON + 100, "cli", parent_session_id="first")
    db.start_session("helper", NOON + 200, "subagent", parent_session_id="second")
    db.start_session("cron_abc_20260106_120000", NOON + 86_400, "cron")
    for usd, session_id in enumerate(("first", "second", "helper"), 1):
        call(db, session_id, NOON + usd * 99, usd=usd)
    call(db, "cron_abc_20260106_120000", NOON + 86_400, "small", 0.5)
    call(db, "first", NOON, "local", 0, task="title_generation")
    append_log(home, call_line("never-recorded", NOON, model="local"))


@pytest.mark.parametrize("by", get_args(Dimension))
def test_the_rows_add_up_and_each_can_be_drilled_into(varied, api, by):
    page = api.get("costs", by=by)
    for name, total in page["overall"].items():
        assert sum(row[name] or 0 for row in page["items"]) == pytest.approx(total), name
    for row in page["items"]:
        narrowed = dict.fromkeys(("since", "until") if by == "day" else (by,), row["key"])
        if by == "hour":
            end = datetime.fromisoformat(row["key"]) + timedelta(hours=1)
            narrowed = {"since": row["key"], "until": end.isoformat()}
        assert api.get("costs", by="task", **narrowed)["overall"].items() <= row.items()


def test_a_conversation_has_the_same_figures_on_its_own_page_and_in_the_list(
    varied, home, open_api
):
    api = open_api(home, prices={"local": {"input": 500, "output": 0}})
    [row] = api.items("costs", by="conversation", conversation="first")
    own = api.get("conversations/second")
    assert own["tree"].items() <= row.items()
    assert own["cost_usd"] + row["subagents"]["cost_usd"] == pytest.approx(row["cost_usd"])
    listed = api.items("conversations", sort="cost_usd", min_cost_usd=own["cost_usd"])
    assert [(each["id"], each["cost_usd"]) for each in listed] == [("first", own["cost_usd"])]
    assert (
        own["cost_usd"] > 3 == sum(api.get(f"sessions/{s}")["cost_usd"] for s in own["session_ids"])
    )


def test_a_conversation_holds_its_continuations_and_subagents(varied, api):
    page = api.get("costs", by="conversation", limit=1)
    [row] = page["items"]
    assert (row["key"], row["label"], row["cost_usd"]) == ("first", "Rewrite", 6)
    assert (row["subagents"]["cost_usd"], page["other_pages"]["cost_usd"]) == (3, 0.5)


def test_worktrees_and_subagents_count_under_the_project_and_the_rest_has_a_row(varied, api):
    assert costs(api, by="project") == {"p_alpha": 6, "none": 0.5}
    assert costs(api, by="cron_job") == {"none": 6, "abc": 0.5}
    assert api.get("costs", cron_job="abc")["filters"][0]["label"] == "Digest"


@pytest.mark.slow
def test_pruning_leaves_every_row_as_it_was(varied, db, api):
    before = {by: costs(api, by=by) for by in get_args(Dimension)}
    db.connection.execute("DELETE FROM sessions WHERE id IN ('first', 'cron_abc_20260106_120000')")
    db.connection.execute("UPDATE sessions SET parent_session_id = NULL WHERE id = 'second'")
    assert {by: costs(api, by=by) for by in get_args(Dimension)} == before
    assert api.column("costs", "session_id", by="conversation") == ["second", None, None]


def test_a_run_with_a_hashed_id_is_found_through_its_admission(db, api):
    db.connection.executescript(
        "CREATE TABLE session_admissions (request_id, principal_id, target_session_id);"
        "INSERT INTO session_admissions VALUES ('cron:abc:run-1', 'cron-owner', 'local-9f')"
    )
    for session_id in ("local-9f", "local-77"):
        db.start_session(session_id, NOON, "cron", title="Deleted job · Jan 05 12:00")
        call(db, session_id, NOON)
    assert costs(api, by="cron_job") == {"abc": 1, "unknown": 1}
    assert api.column("costs", "label", by="cron_job") == ["Deleted job", None]


def test_conversations_keep_their_order_and_their_sums_through_writes(home, db, api):
    db.connection.execute("PRAGMA synchronous = OFF")
    spent = {f"s{number}": number + 1.0 for number in range(40)}
    for name, usd in spent.items():
        db.start_session(name, NOON, "cli")
        make_call(home, db, name, NOON + usd * 9000, usd)
    for step, (name, usd) in enumerate([("s0", 45), ("s20", 0.5), ("s0", 1), ("s7", 30.25)]):
        query = {"by": "conversation", "limit": 30}
        first = api.get("costs", **query)
        second = api.get("costs", **query, cursor=first["next"])
        rows = [(row["key"], row["cost_usd"]) for row in first["items"] + second["items"]]
        assert rows == sorted(spent.items(), key=lambda pair: -pair[1])
        assert first["other_pages"]["cost_usd"] == sum(usd for _, usd in rows[30:])
        make_call(home, db, name, NOON + 400_000 + step * 50_000, usd)
        spent[name] += usd


def test_other_pages_with_no_price_have_no_cost(home, db, api):
    for number, usd in enumerate([0.1, 0.2, 0.7, 0]):
        db.start_session(f"s{number}", NOON, "cli")
        make_call(home, db, f"s{number}", NOON + number, usd)
    rest = api.get("costs", by="conversation", limit=3)["other_pages"]
    assert (rest["cost_usd"], rest["unpriced_tokens"]) == (None, 1100)
