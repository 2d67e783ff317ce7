"""Actions, with the real Hermes."""

import psutil
import pytest

from hermes_watch.demo.files import write
from tests.support.confined import among_its_own_processes
from tests.support.hermes import HERMES_PATIENCE_S, sealed_environment
from tests.support.homes import job, write_jobs
from tests.support.server import eventually


@pytest.fixture
def act_on(serve, hermes_programs, home):
    with sealed_environment(hermes_programs, home) as sealed:

        def act_on(**options):
            # Without systemctl or launchctl on its PATH, Hermes can reach no service.
            variables = sealed | {"PATH": str(hermes_programs)}
            server = serve("--allow-actions", "--token", "t", env=variables, **options)
            server.http.headers["Authorization"] = "Bearer t"
            return server

        yield act_on


def act(server, route, **query):
    asked = server.http.post(f"/api/{route}", params=query).json()
    route = f"actions/{asked['id']}"
    eventually(lambda: server.get(route)["state"] != "running", HERMES_PATIENCE_S)
    return server.get(route)


def test_a_job_is_paused_resumed_and_run_in_its_own_profile(act_on, hermes, home):
    work = home / "profiles/work"
    write(home / "active_profile", "work")
    write(home / "scripts/tides.py", "raise SystemExit('no tide table')")
    for folder in home, work:
        write_jobs(folder, job("Tides", id="-a", enabled=True, no_agent=True, script="tides.py"))
    server = act_on()

    def enabled():
        return {each["profile"]: each["enabled"] for each in server.items("cron")}

    paused = act(server, "cron/-a/pause", profile="work")
    assert (paused["state"], paused["output"]) == ("succeeded", "Paused job: Tides (-a)")
    assert enabled() == {"default": True, "work": False}
    assert act(server, "cron/-a/resume", profile="work")["state"] == "succeeded"
    assert enabled() == {"default": True, "work": True}
    ran = act(server, "cron/-a/run", profile="default")
    assert (ran["state"], ran["exit_code"]) == ("failed", 0)
    assert "Ran now: failed." in ran["output"]
    errors = {each["profile"]: each["last_error"] for each in server.items("cron")}
    assert ("no tide table" in errors["default"], errors["work"]) == (True, None)


def test_with_no_service_manager_the_restart_stays_on_as_the_gateway(act_on, hermes):
    server = act_on(command=among_its_own_processes())
    [inner] = psutil.Process(server.process.pid).children()
    try:
        action = act(server, "gateway/restart")
        assert (action["state"], action["became_gateway"]) == ("succeeded", True), action
        assert "Starting gateway" in action["output"]
        eventually(lambda: server.items("system")[0]["gateway"]["state"] == "running")
    finally:
        # The end of a namespace's first process ends all the others.
        inner.kill()
