import threading
import time
from contextlib import ExitStack, closing

import pytest

from hermes_watch.core import scheduler
from hermes_watch.core.cache import Cache
from hermes_watch.core.commit_poller import CommitPoller
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.scheduler import Job
from hermes_watch.settings import Settings
from tests.support.server import PATIENCE_S, eventually


@pytest.fixture
def start(home, state_dir):
    with ExitStack() as stack:

        def start(*jobs):
            core = Core(Settings(home=home, state_dir=state_dir), [Feature("test", jobs=jobs)])
            stack.enter_context(closing(core)).start()
            return core

        yield start


def state_of(core, name):
    return next(job.state for job in core.scheduler.status() if job.name == name)


def test_a_pause_holds_back_a_job_until_it_ends_or_a_request_asks(start, monkeypatch):
    monkeypatch.setattr(scheduler, "LONGEST_PAUSE_S", 2 * PATIENCE_S)
    has_run = threading.Event()
    core = start(job := Job("note", lambda _: has_run.set(), topics={"mine"}))
    # A request that met the run at the start could leave another run due.
    eventually(lambda: has_run.is_set() and state_of(core, "note") == "waiting")
    # Only the test decides here, and not the watcher.
    pause = core.scheduler.pause
    monkeypatch.setattr(core.scheduler, "pause", lambda _: None)
    pause(True)
    has_run.clear()
    core.topics.announce({"mine"})
    assert not has_run.wait(0.1)
    assert not core.scheduler.run_now([job], PATIENCE_S)
    has_run.clear()
    core.topics.announce({"mine"})
    pause(False)
    assert has_run.wait(PATIENCE_S)


def test_a_job_runs_at_the_start_and_when_its_topic_changes(start):
    runs = []
    core = start(Job("count", runs.append, topics={"mine"}))
    eventually(lambda: len(runs) == 1)
    core.topics.announce({"mine"})
    eventually(lambda: len(runs) == 2)


def test_a_job_that_fails_is_logged_once_reported_and_tried_again(start, caplog, monkeypatch):
    monkeypatch.setattr(scheduler, "RETRY_AFTER_S", 0.01)
    runs, is_mended = [], threading.Event()
    core = start(Job("divide", lambda _: runs.append(0) or 1 / is_mended.is_set()))
    eventually(lambda: len(runs) > 3)
    assert state_of(core, "divide") == "failing"
    assert [problem.source for problem in core.scheduler.problems()] == ["divide"]
    is_mended.set()
    eventually(lambda: not core.scheduler.problems())
    assert caplog.text.count("The job divide failed") == 1


def test_a_job_that_hangs_is_reported_and_delays_no_other(start, monkeypatch):
    monkeypatch.setattr(scheduler, "STALLED_AFTER_S", 0.05)
    runs, release = [], threading.Event()
    hanging = Job("hang", lambda _: release.wait(PATIENCE_S))
    core = start(hanging, other := Job("count", runs.append))
    eventually(lambda: state_of(core, "hang") == "stalled")
    assert core.scheduler.run_now([other], PATIENCE_S) == []
    assert core.scheduler.run_now([hanging], 0.01) == [hanging]
    release.set()
    eventually(lambda: state_of(core, "hang") == "waiting")


def test_a_job_rests_in_proportion_to_its_cpu_time_unless_it_is_asked_for(start):
    runs = []

    def compute(_):
        end = time.thread_time() + 0.02
        while time.thread_time() < end:
            pass
        runs.append(0)

    # At this share, 20 ms beyond what it has saved up cost it more than an hour's rest.
    job = Job("compute", compute, topics={"mine"}, cpu_share=1e-6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduler, "SAVED_UP_CPU_S", 0)
        core = start(job, later := Job("later", lambda _: None))
        eventually(lambda: runs and state_of(core, "compute") == "waiting")
        core.topics.announce({"mine"})
        core.scheduler.run_now([later], PATIENCE_S)
        assert len(runs) == 1
        assert (core.scheduler.run_now([job], PATIENCE_S), len(runs)) == ([], 2)


def test_jobs_that_rest_divide_one_share_of_the_cpu(start):
    jobs = [Job(f"job_{number}", lambda _: None, every_s=3600) for number in range(10)]
    runner, now = scheduler.Scheduler(start(), jobs), time.monotonic()
    for job in jobs:
        runner._charge(job, runner._states[job], now, scheduler.SAVED_UP_CPU_S + 0.1)
    rests_s = [runner._states[job].paid_until - now for job in jobs]
    assert rests_s[0] == pytest.approx(0.1 / scheduler.CPU_SHARE)
    assert rests_s[-1] == pytest.approx(0.1 / scheduler.SHARED_CPU_SHARE * len(jobs))


def test_a_failure_of_the_second_look_at_a_database_is_logged_and_shown(
    home, db, open_api, monkeypatch, caplog
):
    monkeypatch.setattr(CommitPoller, "recheck_due", lambda *_: True)
    monkeypatch.setattr(Cache, "changed_unnoticed", lambda *_: 1 / 0)
    api = open_api(home)
    eventually(lambda: api.problems("findings") == {"recheck_commits": "stopped"})
    jobs = {job["name"]: job for job in api.get("status")["jobs"]}
    assert jobs["recheck_commits"]["error"] == "ZeroDivisionError"
    assert "The job recheck_commits failed" in caplog.text
