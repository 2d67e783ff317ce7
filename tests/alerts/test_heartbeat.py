"""The heartbeat says that trouble would be noticed and told, and is silent otherwise."""

import logging
import threading

import pytest

from hermes_watch.alerts.jobs import SEND_HEARTBEAT
from hermes_watch.core import scheduler
from hermes_watch.features.memory import checks, collector
from hermes_watch.findings import runner
from hermes_watch.findings.runner import CheckRunner
from tests.support.app import core_of
from tests.support.findings import fill_user_memory
from tests.support.receiver import SECRET
from tests.support.server import PATIENCE_S, eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def start(home, open_api, receiver):
    def start(**alerts):
        api = open_api(home, alerts={"heartbeat_url": receiver.heartbeat_url} | alerts)
        core = core_of(api)

        def beats():
            before = receiver.heartbeats
            assert not core.scheduler.run_now([SEND_HEARTBEAT], PATIENCE_S)
            return receiver.heartbeats > before

        api.get("findings")
        eventually(lambda: receiver.heartbeats)
        return api, beats

    return start


def test_it_goes_on_through_a_finding_and_stops_for_a_stalled_check(home, start, monkeypatch):
    fill_user_memory(home)
    api, beats = start()
    assert api.items("findings")
    assert beats()
    release, read = threading.Event(), collector.read_entries
    monkeypatch.setattr(
        collector, "read_entries", lambda *a: release.wait(4 * PATIENCE_S) and read(*a)
    )
    monkeypatch.setattr(scheduler, "STALLED_AFTER_S", 1)
    monkeypatch.setattr(runner, "WAIT_FOR_CHECKS_S", 0.05)
    try:
        fill_user_memory(home, 10)
        stalled = 'hermes_watch_check_stalled{check="memory"} 1.0'
        checker = core_of(api).service(CheckRunner)
        eventually(lambda: ("memory", "stalled") in [(c.name, c.state) for c in checker.statuses()])
        assert not beats()
        assert stalled in api.http.get("/metrics").text
    finally:
        release.set()
    eventually(beats)


def test_it_stops_for_a_check_that_fails(home, start, monkeypatch):
    api, beats = start()
    monkeypatch.setattr(checks, "memory_full", None)
    fill_user_memory(home)
    api.get("findings")
    assert not beats()
    assert 'hermes_watch_check_failing{check="memory"} 1.0' in api.http.get("/metrics").text


def test_it_stops_when_no_channel_takes_alerts(home, start, receivers, monkeypatch):
    monkeypatch.setattr("hermes_watch.alerts.delivery.FAILURES_TO_REPORT", 1)
    receivers[1].status = 500
    _, beats = start(urls=[receivers[1].url], open_after_s=0)
    fill_user_memory(home)
    eventually(lambda: not beats())


def test_one_that_is_refused_is_a_finding_that_keeps_the_url_secret(start, receiver, caplog):
    caplog.set_level(logging.INFO)
    receiver.status = 302
    api, beats = start()
    assert beats()
    assert beats()
    eventually(lambda: "alerts.heartbeat_url" in api.column("findings", "subject"))
    assert "HTTP 302" in caplog.text
    assert SECRET not in caplog.text + str(api.get("findings")) + str(api.get("status"))
