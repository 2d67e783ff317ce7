"""The ledger: the log and Hermes's tables, with nothing lost and nothing counted twice."""

import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.costs import REVIEW, call_line, costs, line, make_call, wait_for_save
from tests.support.homes import CHECKOUT, append_log, at
from tests.support.server import eventually, remove_in_use

NOON = at("2026-01-05T12:00")
DAY = 86_400


def calls(api, **query):
    page = api.get("costs", **query)
    return {name: page[name]["api_calls"] for name in ("overall", "recorded", "missed", "pruned")}


def only_session_sums(db):
    """As before Hermes 0.19."""
    db.connection.execute("DELETE FROM session_model_usage")


def test_logged_calls_are_dated_by_their_lines_and_keep_hermess_cost(home, db, api):
    db.start_session("s", NOON, "cli")
    for when in (NOON + 5, NOON + DAY, NOON + DAY + 600):
        make_call(home, db, "s", when)
    for _ in range(30):
        db.add_message("s", NOON + 9, "user", "Many messages would mislead a spread.")
    page = api.get("costs")
    assert costs(api) == {"2026-01-05": 1, "2026-01-06": 2}
    assert page["overall"] == page["recorded"]
    assert page["dated"] == {"exact_tokens": 3300, "logged_tokens": 3300, "spread_tokens": 0}
    assert api.get("costs", since="2026-01-06T12:05:00Z")["overall"]["cost_usd"] == 1


def test_what_the_log_does_not_reach_is_spread_over_the_messages_before_it(home, db, api):
    db.start_session("s", NOON, "cli")
    for day in range(4):
        make_call(home, db, "s", NOON + day * DAY + 5, logged=day >= 2)
    assert list(costs(api).values()) == [1, 1, 1, 1]
    assert api.get("costs")["dated"]["spread_tokens"] == 2200
    assert api.get("costs", since="2026-01-07")["dated"]["spread_tokens"] == 0


@pytest.mark.parametrize(
    "start",
    [
        REVIEW,
        REVIEW.replace("Review the conversation above", "The user asked a quick SIDE question"),
    ],
)
def test_a_review_or_side_question_is_added_even_where_the_tables_have_room(
    home, db, open_api, start
):
    db.start_session("s", NOON, "cli")
    make_call(home, db, "s", NOON, logged=False)
    append_log(home, line("s", NOON + 1, start), call_line("s", NOON + 2))
    api = open_api(home, prices={"large": {"input": 1000, "output": 0}})
    assert calls(api) == {"overall": 2, "recorded": 1, "missed": 1, "pruned": 0}
    assert costs(api, by="task") == {"main": 1, "background_review": 1}
    db.add_usage(
        "s", NOON + 2, "large", Counters(1, 1000, 100, cost_usd=3), task="background_review"
    )
    assert calls(api) == {"overall": 2, "recorded": 2, "missed": 0, "pruned": 0}


def test_a_line_that_comes_before_its_commit_counts_once(home, db, api):
    db.start_session("s", NOON, "cli")
    append_log(home, call_line("s", NOON + 5))
    assert calls(api) == {"overall": 1, "recorded": 0, "missed": 1, "pruned": 0}
    make_call(home, db, "s", NOON + 5, logged=False)
    assert calls(api) == {"overall": 1, "recorded": 1, "missed": 0, "pruned": 0}


def test_calls_logged_under_the_id_from_before_a_compaction_count_once(home, db, api):
    db.start_session("old", NOON, "cli")
    make_call(home, db, "old", NOON + 5)
    db.end_session("old", NOON + 10, "compression")
    db.start_session("new", NOON + 10, "cli", parent_session_id="old")
    make_call(home, db, "new", NOON + 70, tag="old")
    assert calls(api) == {"overall": 2, "recorded": 2, "missed": 0, "pruned": 0}


def test_a_call_logged_in_another_profile_counts_once_and_in_its_own(home, db, api):
    with closing(StateWriter(home / "profiles/work/state.db")) as work:
        work.start_session("s", NOON, "telegram")
        make_call(home, work, "s", NOON + 5)
    assert costs(api, "api_calls", by="profile") == {"work": 1}
    assert api.get("costs", profile="work")["dated"]["logged_tokens"] == 1100


def test_the_log_divides_an_old_sessions_one_sum_between_its_models(home, db, open_api):
    db.start_session("s", NOON, "cli")
    for step, (model, usd) in enumerate((("large", 3), ("small", 1), ("local", 0))):
        make_call(home, db, "s", NOON + step, usd, model)
    only_session_sums(db)
    prices = {"large": {"input": 3000, "output": 0}, "small": {"input": 1000, "output": 0}}
    api = open_api(home, prices=prices)
    assert costs(api, by="model") == {"large": 3, "small": 1, "local": None}


@pytest.mark.slow
@pytest.mark.parametrize("has_usage_rows", [True, False])
def test_growth_that_we_watch_is_dated_when_it_happens(home, db, api, open_api, has_usage_rows):
    now = time.time()
    db.start_session("s", now - 3 * DAY, "telegram")
    make_call(home, db, "s", now - 3 * DAY + 5, usd=1, logged=False)
    if not has_usage_rows:
        only_session_sums(db)
    api.get("costs")
    with db.connection:
        db.connection.execute("BEGIN")
        db.add_usage("s", now, "large", Counters(1, 10, cost_usd=5))
        if not has_usage_rows:
            only_session_sums(db)
    api.get("costs")
    wait_for_save(api)
    for instance in (api, open_api(home)):
        assert list(costs(instance).values()) == [1, 5]
        assert instance.get("costs", since=list(costs(api))[1])["dated"]["exact_tokens"] == 10


def test_growth_while_we_were_away_is_spread_over_the_messages_since(home, db, open_api):
    db.start_session("s", NOON, "telegram")
    make_call(home, db, "s", NOON + 5, usd=1, logged=False)
    open_api(home).get("costs")
    for day in (1, 2):
        make_call(home, db, "s", NOON + day * DAY, usd=4, logged=False)
    assert list(costs(open_api(home)).values()) == [1, 4, 4]


def test_usage_outlives_its_log_its_session_and_a_restart(home, db, api, open_api):
    db.start_session("s", NOON, "cli", title="Gone")
    make_call(home, db, "s", NOON + 5)
    make_call(home, db, "s", NOON + DAY, logged=False)
    db.add_usage("s", NOON, "small", Counters(1, 10, cost_usd=0.5), task="title_generation")
    before = costs(api)
    shutil.rmtree(home / "logs")
    db.connection.execute("DELETE FROM sessions")
    assert calls(api) == {"overall": 3, "recorded": 1, "missed": 0, "pruned": 2}
    db.connection.execute("DELETE FROM session_model_usage")
    for instance in (api, open_api(home)):
        assert costs(instance) == before
        assert calls(instance) == {"overall": 3, "recorded": 0, "missed": 0, "pruned": 3}
        assert instance.column("costs", "label", by="conversation") == ["Gone"]


def test_an_id_that_is_used_again_is_another_session_but_a_new_start_time_is_not(home, db, api):
    db.start_session("s", NOON, "api")
    make_call(home, db, "s", NOON + 5)
    api.get("costs")
    db.connection.execute("UPDATE sessions SET started_at = started_at - 60")
    assert calls(api)["overall"] == 1
    db.connection.executescript(
        "DELETE FROM sessions; DELETE FROM session_model_usage; DELETE FROM messages"
    )
    db.start_session("s", NOON + DAY, "api")
    make_call(home, db, "s", NOON + DAY + 5, usd=2)
    assert costs(api) == {"2026-01-05": 1, "2026-01-06": 2}
    assert calls(api) == {"overall": 2, "recorded": 1, "missed": 0, "pruned": 1}


@pytest.mark.slow
def test_two_instances_share_what_either_saw_and_two_homes_share_nothing(
    home, db, open_api, tmp_path
):
    first, second = open_api(home), open_api(home)
    append_log(home, call_line("s", NOON))
    assert calls(first)["overall"] == calls(second)["overall"] == 1
    append_log(home, call_line("s", NOON + 1))
    first.get("costs")
    wait_for_save(first)
    write(home / "logs/agent.log", "")
    assert calls(second)["overall"] == calls(open_api(home))["overall"] == 2
    StateWriter(tmp_path / "other/state.db").close()
    assert calls(open_api(tmp_path / "other"))["overall"] == 0


def test_a_store_that_cannot_be_written_is_named_and_catches_up(home, db, state_dir, open_api):
    state_dir.write_text("in the way")
    api = open_api(home)
    append_log(home, call_line("s", NOON))
    assert calls(api)["overall"] == 1
    assert api.problems("costs") == {str(state_dir / "store.db"): "unreadable"}
    state_dir.unlink()
    write(home / "logs/agent.log", "")
    assert api.problems("costs") == {}
    wait_for_save(api)
    assert calls(open_api(home))["overall"] == 1


def test_a_store_that_is_deleted_is_filled_again(home, db, state_dir, api, open_api):
    append_log(home, call_line("s", NOON))
    api.get("costs")
    remove_in_use(state_dir)
    append_log(home, call_line("s", NOON + 1))
    assert calls(api)["overall"] == calls(open_api(home))["overall"] == 2


def test_without_its_database_a_profile_has_its_log_and_no_recorded_sum(home, api):
    append_log(home, call_line("s", NOON))
    assert calls(api) == {"overall": 1, "recorded": None, "missed": None, "pruned": None}


def test_an_unreadable_copy_of_the_log_is_named_and_the_others_are_read(home, db, api):
    append_log(home, call_line("s", NOON))
    (home / "logs/agent.log.1").mkdir()
    assert calls(api)["overall"] == 1
    assert api.problems("costs") == {"logs/agent.log": "unreadable"}


def test_a_server_keeps_the_ledger_with_nobody_looking(home, db, state_dir, server, open_api):
    def stored():
        with closing(sqlite3.connect(state_dir / "store.db")) as store:
            tables = store.execute("SELECT name FROM sqlite_master").fetchall()
            return ("ledger_calls",) in tables and store.execute(
                "SELECT 1 FROM ledger_calls"
            ).fetchall()

    append_log(home, call_line("s", NOON))
    eventually(lambda: (state_dir / "store.db").exists() and stored())
    with server.listen() as client:
        append_log(home, call_line("s", NOON + 1))
        client.until("costs", lambda: calls(server)["overall"] == 2)
    server.stop()
    shutil.rmtree(home / "logs")
    assert calls(open_api(home))["overall"] == 2


def test_the_ledger_of_a_format_2_store_is_read(home, db, state_dir, open_api):
    state_dir.mkdir()
    with closing(sqlite3.connect(state_dir / "store.db")) as store, store:
        store.executescript((CHECKOUT / "tests/stores/format-2.sql").read_text())
        store.execute("UPDATE ledgers SET profile_path = ?", [bytes(home)])
    assert costs(api := open_api(home)) == {"2026-01-05": 1, "2026-01-06": 5}
    assert (api.get("costs")["dated"]["logged_tokens"], api.problems("costs")) == (1100, {})


@pytest.mark.parametrize("has_usage_rows", [True, False])
@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Los_Angeles", "Pacific/Kiritimati"])
def test_the_logs_zone_is_found_from_its_sessions(home, db, api, zone, has_usage_rows):
    zone, late = ZoneInfo(zone), at("2026-01-05T23:58")
    db.start_session("s", late, "cli")
    for when in (late + 20, late + 200):
        make_call(home, db, "s", when, zone=zone)
    append_log(home, call_line("no-session", late + 30, zone=zone))
    if not has_usage_rows:
        only_session_sums(db)
    assert costs(api, "api_calls", tz="UTC") == {"2026-01-05": 2, "2026-01-06": 1}
    page = api.get("costs")
    assert page["log_clocks"][0]["checked"]
    day = datetime.fromtimestamp(late, zone)
    assert ZoneInfo(page["timezone"]).utcoffset(day) == day.utcoffset()
    assert [row["key"] for row in page["items"]] == [day.date().isoformat()]
    write(home / "config.yaml", "timezone: Europe/Lisbon")
    assert api.get("costs")["timezone"] == "Europe/Lisbon"


def test_each_writers_zone_is_its_own_and_summer_time_is_followed(home, db, api):
    write(home / "config.yaml", "timezone: Europe/Berlin")
    days = [at(f"2026-03-{day}T23:30") for day in (26, 27, 29, 30)]
    for session_id, zone in (("gateway", "Europe/Berlin"), ("shell", "Asia/Tokyo")):
        db.start_session(session_id, days[0] - 5, "cli")
        for when in days:
            make_call(home, db, session_id, when, zone=ZoneInfo(zone))
    for when in days:
        since, until = (time.strftime("%FT%TZ", time.gmtime(when + s)) for s in (-60, 60))
        assert calls(api, since=since, until=until)["overall"] == 2


@pytest.mark.parametrize(
    "times",
    [
        ["00:30", "01:30"],
        ["-", "01:10", "01:40", "+"],
        ["-", "00:10", "00:40", "+"],
        ["-", "00:20", "00:21", "00:50", "01:20", "01:55"],
    ],
)
def test_the_hour_that_comes_twice_is_dated_by_its_messages(home, db, api, times):
    """Berlin's clocks go back at 01:00 UTC. `-` and `+` are calls days before and after."""
    write(home / "config.yaml", "timezone: Europe/Berlin")
    far = {"-": "2026-10-20T12:00", "+": "2026-10-28T12:00"}
    moments = [at(far.get(each, f"2026-10-25T{each}")) for each in times]
    db.start_session("s", moments[0] - 5, "cli")
    for number, when in enumerate(moments, 1):
        usage = Counters(1, 1000 * number, 100, cost_usd=1)
        zone = ZoneInfo("Europe/Berlin")
        append_log(home, call_line("s", when, number=number, prompt=usage[1], zone=zone))
        db.add_usage("s", when + 0.01, "large", usage)
        db.add_message("s", when + 0.02, "assistant", "Done.")
    for number, when in enumerate(moments, 1):
        since, until = (time.strftime("%FT%TZ", time.gmtime(when + s)) for s in (-30, 30))
        overall = api.get("costs", since=since, until=until)["overall"]
        assert overall["input_tokens"] == 1000 * number


def test_a_zone_that_nothing_confirms_is_ours_and_says_so(home, db, api):
    append_log(home, call_line("s", NOON))
    [clock] = api.get("costs")["log_clocks"]
    assert (clock["utc_offset_s"], clock["checked"]) == (0, False)


def test_latency_is_by_model(home, db, api):
    append_log(home, *(call_line("s", NOON + n, latency_s=n) for n in range(1, 101)))
    append_log(home, call_line("s", NOON + DAY, "small", latency_s=0.4))
    assert [list(row.values()) for row in api.items("costs/latency")] == [
        ["large", 100, 50, 95, 100],
        ["small", 1, 0.4, 0.4, 0.4],
    ]
    assert api.column("costs/latency", "model", since="2026-01-06") == ["small"]
