"""A large home is read in the background, and only once."""

import threading

import pytest

from hermes_watch.analysis.costs.entries import Reconciler
from hermes_watch.demo.files import write
from tests.support.costs import call_line, costs, make_call
from tests.support.homes import append_log, at
from tests.support.server import PATIENCE_S, eventually

NOON = at("2026-01-05T12:00")
DAY = 86_400


@pytest.fixture
def reconciled(home, db, monkeypatch):
    """Three sessions count as a large home. Lists each one that is reconciled, which can wait."""
    monkeypatch.setattr("hermes_watch.collectors.costs.spending.LARGE_BYTES", 0)
    monkeypatch.setattr("hermes_watch.collectors.costs.scan.PATIENCE_S", 0)
    monkeypatch.setattr("hermes_watch.collectors.costs.books._CHAINS_AT_ONCE", 1)
    monkeypatch.setattr("hermes_watch.collectors.costs.ledger.SNAPSHOT_AFTER_CHAINS", 3)
    for day, name in enumerate("abc"):
        db.start_session(name, NOON + day * DAY, "cli")
        make_call(home, db, name, NOON + day * DAY + 5)
    entries = Reconciler.entries

    class Reconciled(list):
        turns = threading.Semaphore(100)

    def listed(self, sessions, *others):
        assert found.turns.acquire(timeout=PATIENCE_S)
        found.extend(session.id for session in sessions)
        return entries(self, sessions, *others)

    monkeypatch.setattr(Reconciler, "entries", listed)
    return (found := Reconciled())


def test_a_scan_shows_its_progress_marks_its_figures_and_announces_its_end(
    home, open_api, reconciled
):
    reconciled.turns = threading.Semaphore(1)
    api = open_api(home, lifespan=True)
    progress = [{"profile": "default", "step": "reconciling", "done": 1, "total": 3}]
    eventually(lambda: api.get("costs")["scans"] == progress)
    assert (api.get("costs")["partial"], costs(api)) == (True, {"2026-01-07": 1})
    [problem] = api.get("costs")["problems"]
    assert (problem["kind"], "33%" in problem["message"]) == ("partial", True)
    assert costs(api, by="project") == {"none": 1}
    assert len(api.items("sessions")) == 3
    assert api.problems("cron/runs") == {"state.db": "partial"}
    budgets = api.get("costs/budgets")
    assert (budgets["partial"], budgets["month"]["cost_usd"]) == (True, None)
    with api.http.websocket_connect("ws://127.0.0.1:9330/ws") as socket:
        reconciled.turns.release(100)
        eventually(
            lambda: "costs" in socket.receive_json()["topics"] and not api.get("costs")["partial"]
        )
    assert list(costs(api).values()) == [1, 1, 1]


def test_a_scan_that_ends_with_nobody_looking_leaves_no_partial_answer(home, open_api, reconciled):
    reconciled.turns = threading.Semaphore(0)
    api = open_api(home, lifespan=True)
    page = api.get("costs")
    assert (page["partial"], page["overall"]["total_tokens"]) == (True, None)
    reconciled.turns.release(100)
    eventually(lambda: all(thread.name != "scan" for thread in threading.enumerate()))
    assert not api.get("costs")["partial"]


def test_a_restart_reconciles_only_what_changed_meanwhile(home, db, open_api, reconciled):
    before = open_api(home).get("costs")
    reconciled.clear()
    assert (open_api(home).get("costs"), reconciled) == (before, [])
    make_call(home, db, "c", NOON + 2 * DAY + 9)
    db.connection.executescript(
        "DELETE FROM sessions WHERE id = 'a'; "
        "DELETE FROM session_model_usage WHERE session_id = 'a'"
    )
    page = open_api(home).get("costs")
    assert (page["overall"]["cost_usd"], page["pruned"]["cost_usd"]) == (4, 1)
    assert sorted(reconciled) == ["a", "c"]


def test_a_damaged_snapshot_only_costs_time(home, state_dir, open_api, reconciled):
    before = open_api(home).get("costs")
    [snapshot] = (state_dir / "books").iterdir()
    snapshot.write_bytes(snapshot.read_bytes()[:-9])
    assert open_api(home).get("costs") == before


def test_a_catalogue_redoes_the_books_only_for_a_model_in_use(home, api, open_api, reconciled):
    def list_price(model, usd):
        listed = f'{{"{model}": {{"pricing": {{"prompt": {usd}, "completion": 0}}}}}}'
        write(home / "cache/openrouter_model_metadata.json", listed)

    append_log(home, call_line("stray", NOON, "acme/used", "openrouter"))
    list_price("acme/unused", 0.001)
    assert costs(api, by="model")["acme/used"] is None
    reconciled.clear()
    list_price("acme/other", 0.002)
    assert (costs(api, by="model")["acme/used"], reconciled) == (None, [])
    list_price("acme/used", 0.003)
    assert costs(open_api(home), by="model")["acme/used"] == 3
    assert costs(api, by="model")["acme/used"] == 3
