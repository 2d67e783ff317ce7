"""A gateway that is down, and a database that grows."""

import time

import pytest

from hermes_watch.core.store import Store
from hermes_watch.features.system.checks import MeasuredDatabase, database_growth
from hermes_watch.findings.kinds import Thresholds
from tests.support.findings import ago, found, only
from tests.support.gateway import ALIVE, ELSEWHERE, GONE, beat, write_state

TELEGRAM = {"telegram": {"state": "connected"}}


def test_a_gateway_that_died_is_down_until_it_is_back(home, api):
    write_state(home, GONE, platforms=TELEGRAM)
    finding = only(api, "gateway_down")
    assert (finding["severity"], finding["command"]) == ("critical", "hermes gateway start")
    assert finding["facts"]["platforms"] == ["telegram"]
    write_state(home, ALIVE, platforms=TELEGRAM)
    assert found(api) == []


@pytest.mark.parametrize(
    ("process", "reported", "beat_age_s"),
    [(GONE, "stopped", None), (ELSEWHERE, "running", None), (ELSEWHERE, "running", 10)],
    ids=["stopped on purpose", "in another container", "beating in another container"],
)
def test_a_gateway_that_is_not_known_to_have_died_is_quiet(
    home, api, process, reported, beat_age_s
):
    write_state(home, process, reported, platforms=TELEGRAM)
    if beat_age_s:
        beat(home, beat_age_s)
    assert found(api) == []


def test_a_gateway_that_was_tried_once_long_ago_is_only_a_note(home, api):
    write_state(home, GONE, age_s=40 * 86_400)
    assert found(api) == [("gateway_down", "info", "gateway")]


@pytest.mark.parametrize(
    ("state", "expected"), [("fatal", [("gateway_down", "warning", "slack")]), ("retrying", [])]
)
def test_a_platform_counts_once_the_gateway_gives_it_up(home, api, state, expected):
    write_state(home, ALIVE, age_s=0, platforms={"slack": {"state": state, "updated_at": ago(0)}})
    assert found(api) == expected


MB = 2**20


@pytest.mark.parametrize(
    ("database", "expected"),
    [
        ({"size_bytes": 900 * MB, "earlier": [(1, 400 * MB)]}, [("growth", "warning")]),
        ({"size_bytes": 900 * MB, "earlier": [(1, 401 * MB)]}, []),
        (
            {"size_bytes": 900 * MB, "earlier": [(1, 0)], "free_bytes": 800 * MB},
            [("growth", "critical")],
        ),
        ({"size_bytes": MB, "wal_bytes": 256 * MB}, [("wal", "warning")]),
        ({"size_bytes": 5120 * MB}, [("size", "warning")]),
        ({"size_bytes": 5119 * MB, "wal_bytes": 255 * MB}, []),
    ],
)
def test_a_database_is_judged_by_its_growth_its_log_and_its_size(database, expected):
    findings = database_growth(MeasuredDatabase("default", **database), Thresholds())
    assert [(finding.facts.cause, finding.severity) for finding in findings] == expected


@pytest.mark.parametrize(("age_s", "kinds"), [(7200, ["database_growth"]), (90_000, [])])
def test_growth_is_measured_from_a_size_noted_before_a_restart(
    home, db, state_dir, open_api, age_s, kinds
):
    with Store(state_dir).transaction() as store:
        store.execute("INSERT INTO database_sizes VALUES ('default', ?, 0)", [time.time() - age_s])
    db.start_session("s", 1, "cli", system_prompt="x" * 2 * MB)
    db.connection.execute("PRAGMA wal_checkpoint")
    assert open_api(home, findings={"database_mb_per_day": 1}).column("findings", "kind") == kinds


def test_the_gateway_to_restart_is_the_one_that_serves_the_profile():
    database = MeasuredDatabase("work", MB, 256 * MB, served_by="default")
    [finding] = database_growth(database, Thresholds())
    assert "work" not in finding.command
