"""A check that is stuck or broken hides nothing else, and never passes for all clear."""

import threading

import pytest

from hermes_watch.core import scheduler
from hermes_watch.features.skills import collector
from hermes_watch.findings import runner
from hermes_watch.findings.runner import CheckRunner
from tests.support.app import core_of
from tests.support.findings import fill_user_memory
from tests.support.server import PATIENCE_S, eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def blocked(home, open_api, monkeypatch):
    """Reading the skills hangs, as it would on a mount that has gone away."""
    release, scan = threading.Event(), collector.scan_skills
    monkeypatch.setattr(
        collector, "scan_skills", lambda root: release.wait(4 * PATIENCE_S) and scan(root)
    )
    monkeypatch.setattr(runner, "WAIT_FOR_CHECKS_S", 0.05)
    yield release
    release.set()


def test_one_blocked_read_withholds_no_alert(home, blocked, open_api, receiver):
    fill_user_memory(home)
    open_api(home, alerts={"urls": [receiver.url], "open_after_s": 0})
    [title] = eventually(receiver.titles)
    assert title.endswith("memory_full")


def test_a_blocked_check_is_named_and_its_kinds_are_unsure(home, db, blocked, open_api):
    api = open_api(home)
    checks = core_of(api).service(CheckRunner)
    eventually(lambda: [c.name for c in checks.statuses() if c.state != "ok"] == ["skills"])
    [problem] = [p for p in api.get("findings")["problems"] if "skills" in p["message"]]
    report = checks.report
    assert (problem["source"], problem["kind"]) == ("findings", "partial")
    assert not report.is_sure_of("skill_broken", "default")
    blocked.set()
    eventually(lambda: not checks.publish().problems)


def test_a_stalled_check_fails_the_health_check_and_is_a_finding(
    home, blocked, open_api, monkeypatch
):
    api = open_api(home)
    assert api.http.get("/healthz").json() == {"status": "ok"}
    monkeypatch.setattr(scheduler, "STALLED_AFTER_S", 1.5)
    eventually(lambda: "check_skills" in api.column("findings", "subject"))
    health = api.http.get("/healthz")
    assert (health.status_code, health.json()) == (503, {"status": "stalled"})
    assert {"name": "check_skills", "state": "stalled"}.items() <= next(
        job for job in api.get("status")["jobs"] if job["name"] == "check_skills"
    ).items()
    assert {c["name"]: c["state"] for c in api.get("status")["checks"]}["skills"] == "stalled"
    metrics = api.http.get("/metrics").text
    assert 'hermes_watch_check_stalled{check="skills"} 1.0' in metrics
    assert 'kind="skill_broken"' not in metrics
    blocked.set()
    eventually(lambda: api.http.get("/healthz").status_code == 200)
