import subprocess
import time

import psutil
import pytest

from hermes_watch.demo.files import iso
from hermes_watch.features.system.gateway import GATEWAY
from hermes_watch.hermes.processes.records import recorded_start_time
from tests.support.confined import bound_by_permissions
from tests.support.gateway import ALIVE, ELSEWHERE, GONE, beat, write_state
from tests.support.server import eventually


@pytest.fixture
def gateway(home, open_core):
    core = open_core(home)
    return lambda profile="default": core.gather(GATEWAY, profile).values[0].gateway


@pytest.mark.parametrize(
    ("process", "reported", "beat_age_s", "verdict"),
    [
        (ALIVE, "running", None, ("running", "process")),
        (ALIVE, "running", 10**6, ("running", "process")),
        (ELSEWHERE, "running", 10, ("running", "heartbeat")),
        (ELSEWHERE, "running", 600, ("down", "heartbeat")),
        (ELSEWHERE, "running", None, ("unknown", None)),
        (ELSEWHERE, "stopped", 10, ("running", "heartbeat")),
        (GONE, "running", None, ("down", "process")),
        (GONE, "stopped", 1000, ("stopped", "state_file")),
        (GONE, "startup_failed", None, ("down", "state_file")),
    ],
)
def test_liveness_rests_on_evidence(home, gateway, process, reported, beat_age_s, verdict):
    write_state(home, process, reported)
    if beat_age_s:
        beat(home, beat_age_s)
    assert (gateway().state, gateway().evidence) == verdict


def test_a_home_that_never_ran_one_has_none(gateway):
    assert gateway().state == "absent"


def test_a_live_process_whose_heartbeat_stopped_is_unresponsive(home, gateway, monkeypatch):
    write_state(home, ALIVE)
    beat(home, 0)
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert gateway().state == "unresponsive"


@pytest.mark.slow
def test_a_process_that_we_saw_die_is_down_despite_a_fresh_heartbeat(home, gateway):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        started = recorded_start_time(psutil.Process(child.pid))
        platforms = {"telegram": {"state": "connected"}}
        write_state(home, {"pid": child.pid, "start_time": started}, platforms=platforms)
        beat(home, 0)
        assert gateway().platforms[0].state == "connected"
    eventually(lambda: gateway().state == "down")
    assert gateway().platforms[0].state == "offline"


def test_a_served_profile_has_the_root_s_gateway_and_its_own_platforms(home, gateway):
    (home / "profiles/work").mkdir(parents=True)
    error = "POST https://api.example/bot123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw/getMe failed"
    platforms = {
        "slack": {"state": "connected", "updated_at": iso(10**9)},
        "work:telegram": {"state": "fatal", "error_message": error},
    }
    write_state(home, ALIVE, served_profiles=["default", "work"], platforms=platforms)
    work = gateway("work")
    assert (work.state, work.served_by) == ("running", "default")
    assert [(p.name, p.state, p.error_message) for p in work.platforms] == [
        ("telegram", "fatal", "POST https://api.example/bot123456789:[redacted]/getMe failed")
    ]
    assert [(p.name, p.state) for p in gateway().platforms] == [("slack", "offline")]


def test_the_gateway_of_a_profile_that_we_may_not_enter_is_unknown(home, serve):
    closed = home / "profiles/work"
    write_state(closed, ALIVE)
    closed.chmod(0)
    try:
        system = serve(command=bound_by_permissions()).get("system", profile="work")
    finally:
        closed.chmod(0o700)
    assert system["items"][0]["gateway"]["state"] == "unknown"
    assert "profiles/work/gateway_state.json" in [each["source"] for each in system["problems"]]


def test_cron_too_sees_a_gateway_that_recorded_no_start_time(home, api, gateway):
    with subprocess.Popen(["hermes-gateway"], executable="cat", stdin=subprocess.PIPE) as child:
        write_state(home, {"pid": child.pid})
        [scheduler] = api.get("cron")["schedulers"]
        assert (gateway().state, scheduler["state"]) == ("running", "running")


def test_a_gateway_in_another_container_names_its_own_version(home, gateway):
    write_state(home, ELSEWHERE, code_version="0.23.0")
    assert gateway().hermes_version is None
    beat(home, 10)
    assert gateway().hermes_version == "0.23.0"
