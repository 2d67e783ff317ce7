"""A large home's costs are counted in the background, and only once."""

import threading
import time
from types import SimpleNamespace

import pytest

from hermes_watch.alerts.channels import open_channels
from hermes_watch.alerts.sender import Alerter
from hermes_watch.core import cache
from hermes_watch.demo.files import write
from hermes_watch.features.costs import collector, ledger
from hermes_watch.features.costs.reconcile import Reconciler
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.settings import Alerts
from tests.support.app import core_of, run_app
from tests.support.costs import call_line, costs, make_call
from tests.support.days import keep_clear_of_midnight
from tests.support.homes import append_log, at
from tests.support.server import eventually

NOON = at("2026-01-05T12:00")
DAY = 86_400


@pytest.fixture
def scan(monkeypatch):
    """Any home counts as large. Its scan pauses once `most` chains are in `reconciled`."""
    scan = SimpleNamespace(reconciled=[], most=100)
    entries, reconcile = Reconciler.entries, collector._reconcile

    def listed(self, sessions, *others):
        scan.reconciled.extend(session.id for session in sessions)
        return entries(self, sessions, *others)

    def pausing(reading, *others):
        reading.has_time = lambda: len(scan.reconciled) < scan.most or time.sleep(0.01)
        return reconcile(reading, *others)

    monkeypatch.setattr(cache, "LARGE_BYTES", 0)
    monkeypatch.setattr(ledger, "_CHAINS_PER_STEP", 1)
    monkeypatch.setattr(Reconciler, "entries", listed)
    monkeypatch.setattr(collector, "_reconcile", pausing)
    return scan


@pytest.fixture
def three_days(home, db):
    for day, name in enumerate("abc"):
        db.start_session(name, NOON + day * DAY, "cli")
        make_call(home, db, name, NOON + day * DAY + 5)


def whole(api, **query):
    return eventually(lambda: not (page := api.get("costs", **query))["partial"] and page)


@pytest.mark.usefixtures("three_days")
def test_a_scan_shows_its_progress_marks_its_figures_and_announces_its_end(home, scan, open_api):
    scan.most = 1
    api, has_ended = open_api(home), threading.Event()
    progress = [{"profile": "default", "step": "reconciling", "done": 1, "total": 3}]
    eventually(lambda: api.get("costs")["scans"] == progress)
    assert (api.get("costs")["partial"], costs(api)) == (True, {"2026-01-07": 1})
    [problem] = api.get("costs")["problems"]
    assert (problem["kind"], "33%" in problem["message"]) == ("partial", True)
    assert costs(api, by="project") == {"none": 1}
    assert len(api.items("sessions")) == 3
    assert api.problems("cron/runs")["state.db"] == "partial"
    budgets = api.get("costs/budgets")
    assert (budgets["partial"], budgets["month"]["cost_usd"]) == (True, None)

    core = core_of(api)
    core.topics.listen(
        lambda topics: "costs" in topics and len(scan.reconciled) == 3 and has_ended.set()
    )
    scan.most = 100
    eventually(has_ended.is_set)
    assert [row["cost_usd"] for row in whole(api)["items"]] == [1, 1, 1]


@pytest.mark.slow
@pytest.mark.usefixtures("three_days")
def test_a_restart_reconciles_only_what_changed_meanwhile(home, db, state_dir, scan):
    with run_app(home, state_dir) as api:
        before = whole(api)
    scan.reconciled.clear()
    with run_app(home, state_dir) as api:
        assert (whole(api), scan.reconciled) == (before, [])

    make_call(home, db, "c", NOON + 2 * DAY + 9)
    db.connection.executescript(
        "DELETE FROM sessions WHERE id = 'a';DELETE FROM session_model_usage WHERE session_id = 'a'"
    )
    with run_app(home, state_dir) as api:
        page = whole(api)
    assert (page["overall"]["cost_usd"], page["pruned"]["cost_usd"]) == (4, 1)
    assert set(scan.reconciled) == {"a", "c"}


@pytest.mark.usefixtures("three_days")
def test_a_catalogue_redoes_the_entries_only_for_a_model_in_use(home, scan, open_api):
    def cost_after_listing(model, usd):
        listed = f'{{"{model}": {{"pricing": {{"prompt": {usd}, "completion": 0}}}}}}'
        write(home / "cache/openrouter_model_metadata.json", listed)
        return whole(api, model="acme/used")["overall"]["cost_usd"]

    append_log(home, call_line("stray", NOON, "acme/used", "openrouter"))
    api = open_api(home)
    assert cost_after_listing("acme/unused", 0.001) is None
    scan.reconciled.clear()
    assert (cost_after_listing("acme/other", 0.002), scan.reconciled) == (None, [])
    assert cost_after_listing("acme/used", 0.003) == 3


@pytest.fixture
def nine_dollars_today(home, db):
    keep_clear_of_midnight()
    for name, usd in ("first", 7), ("last", 2):
        db.start_session(name, time.time(), "cli")
        make_call(home, db, name, time.time(), usd=usd)


@pytest.mark.slow
@pytest.mark.usefixtures("nine_dollars_today")
def test_a_budget_that_is_spent_is_a_finding_before_the_scan_has_ended(home, scan, open_api):
    scan.most = 1
    api = open_api(home, budgets={"monthly_usd": 1.0})
    [finding] = eventually(lambda: api.items("findings"))
    assert finding["message"] == "The monthly budget is exceeded: at least $2.00 of $1.00."
    assert api.problems("findings")["state.db"] == "partial"
    scan.most = 100
    eventually(lambda: "exceeded: $9.00 of" in api.items("findings")[0]["message"])


@pytest.mark.slow
@pytest.mark.usefixtures("nine_dollars_today")
def test_no_finding_is_called_cleared_while_its_evidence_is_being_scanned(
    home, state_dir, scan, receiver
):
    def alert_for_an_hour(api):
        core, settings = core_of(api), Alerts(urls=[receiver.url])
        alerter = Alerter(open_channels(settings), settings, core.store, "box")
        for second in 0, 3600:
            alerter.step(core.service(CheckRunner).check_now(), second)

    with run_app(home, state_dir, budgets={"monthly_usd": 1.0}) as api:
        eventually(lambda: not api.problems("findings"))
        alert_for_an_hour(api)
    (state_dir / "index.db").unlink()
    scan.most = 0
    with run_app(home, state_dir, budgets={"monthly_usd": 1.0}) as api:
        eventually(lambda: api.get("costs")["scans"][0]["step"] == "reconciling")
        assert api.items("findings") == []
        alert_for_an_hour(api)
    assert receiver.titles() == ["Critical on box: over_budget"]
