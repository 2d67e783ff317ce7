"""Actions, with a stand-in for `hermes` that notes how it was called."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from hermes_watch.demo.files import write
from hermes_watch.features.actions import routes, runner
from hermes_watch.hermes.processes.records import recorded_start_time
from tests.support.app import core_of
from tests.support.commands import run
from tests.support.gateway import ALIVE, GONE, write_state
from tests.support.homes import job, write_jobs
from tests.support.routes import api_document
from tests.support.server import PATIENCE_S, eventually

pytestmark = pytest.mark.slow

SIGNED = {"Authorization": "Bearer open-sesame"}
ROUTES = "cron/a/run", "cron/a/pause", "cron/a/resume", "gateway/restart"
SECRET = "sk-ant-api03-" + "Zq7" * 12


@pytest.fixture
def acting(open_api, home, program):
    write_jobs(home, job("Tides", id="a"))
    api = open_api(home, allow_actions=True, token="open-sesame")
    api.http.headers.update(SIGNED)
    return api


def post(api, route, status=200, headers=None, **query):
    response = api.http.post(f"/api/{route}", params=query, headers=headers)
    assert response.status_code == status, response.text
    return response.json()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_without_the_flag_there_are_no_such_routes(api, home, program):
    write_jobs(home, job("a", last_status="error"))
    assert {api.http.post(f"/api/{route}").status_code for route in ROUTES} <= {404, 405}
    assert not any("post" in each for each in api_document()["paths"].values())
    assert api.by("kind", "findings")["cron_failing"]["actions"] == []
    assert (api.get("status")["allows_actions"], program.calls()) == (False, [])


def test_the_flag_needs_a_token(home):
    refused = run("--home", home, "--port", 0, "--allow-actions")
    assert (refused.exit_code, "needs a token" in refused.stderr) == (2, True)


def test_only_a_signed_request_from_our_own_page_for_a_real_job_acts(acting, program):
    for route in ROUTES:
        post(acting, route, 401, {"Authorization": "Bearer wrong"})
        post(acting, route, 403, {"Origin": "http://127.0.0.1:8000"})
        post(acting, route, 403, {"Sec-Fetch-Site": "same-site"})
        post(acting, route, 404, profile="nobody")
        assert acting.http.get(f"/api/{route}").status_code in (404, 405)
    for job_id in "b", "Tides", "--help":
        post(acting, f"cron/{job_id}/pause", 404)
    assert program.calls() == []


def test_each_action_is_a_fixed_command_for_its_own_profile(acting, home, program, monkeypatch):
    monkeypatch.setenv("HERMES_WATCH_TOKEN", "open-sesame")
    work = home / "profiles/work"
    write_jobs(work, job("a"), job("-p"), job("x/y; $z"))
    assert "default, work" in post(acting, "cron/a/run", 422)["detail"]
    post(acting, "cron/a/run", profile="default")
    post(acting, "cron/a/run", profile="work")
    post(acting, "cron/-p/pause")
    post(acting, "cron/x%2Fy%3B%20%24z/resume")
    write(home / "active_profile", "work\n")
    write_state(home, ALIVE, served_profiles=["work"])
    assert post(acting, "gateway/restart", profile="work")["profile"] == "default"
    assert program.calls() == [
        ["cron", "run", "a"],
        ["-p", "work", "cron", "run", "a"],
        ["-p", "work", "cron", "pause", "--", "-p"],
        ["-p", "work", "cron", "resume", "x/y; $z"],
        ["-p", "default", "gateway", "restart"],
    ]
    variables = program.calls("variables")
    assert [each["HERMES_HOME"] for each in variables] == [*map(str, [home, *[work] * 3, home])]
    assert "open-sesame" not in str(variables)
    assert acting.column("events", "profile", kind="action") == [
        "default",
        *["work"] * 3,
        "default",
    ]


def test_a_double_tap_runs_once_and_a_change_of_mind_runs_again(acting, program, monkeypatch):
    monkeypatch.setattr(runner, "SECOND_TAP_S", 600)
    with ThreadPoolExecutor() as pool:
        taps = [*pool.map(lambda _: post(acting, "cron/a/pause"), range(3))]
    assert len({tap["id"] for tap in (*taps, post(acting, "cron/a/pause"))}) == 1
    post(acting, "cron/a/resume")
    post(acting, "cron/a/pause")
    monkeypatch.setattr(runner, "SECOND_TAP_S", 0)
    post(acting, "cron/a/pause")
    assert [words[1] for words in program.calls()] == ["pause", "resume", "pause", "pause"]
    assert {line["message"]: line["count"] for line in acting.get("events/account")["lines"]} == {
        "The job “Tides” was paused on request.": 3,
        "The job “Tides” was resumed on request.": 1,
    }


def test_hermes_s_words_come_back_masked_and_decide_the_state(acting, program, monkeypatch):
    monkeypatch.setattr(runner, "SECOND_TAP_S", 0)
    for words, code, state in [
        ("Triggered job: Failed to run job: x (a)\n  Ran now: succeeded.", 0, "succeeded"),
        ("Failed to run job: no", 0, "failed"),
        ("Triggered\n  Job is already being fired by the scheduler; not run again.", 0, "failed"),
        ("\n⚠ Cannot restart gateway as a service — linger is not enabled.", 0, "failed"),
        ("No.", 78, "failed"),
    ]:
        program.does(f"print({words!a}); sys.exit({code})")
        action = post(acting, "cron/a/run")
        assert (action["state"], action["exit_code"]) == (state, code)
        assert action["output"] == words.strip()
    program.does(f"print('line\\n' * 10**6); sys.exit('\\x1b[31mkey {SECRET}\\x1b[0m')")
    output = post(acting, "cron/a/run")["output"]
    assert (output.endswith("\nkey [redacted]"), len(output)) == (True, runner.MOST_OUTPUT_CHARS)


def test_a_long_action_is_followed_and_ended_at_its_limit(acting, program, monkeypatch):
    monkeypatch.setattr(routes, "ANSWER_WITHIN_S", 0)
    program.does("child = os.fork(); child and print(child); wait_for('go')")
    route = "actions/" + post(acting, "cron/a/run", 202)["id"]
    child = int(eventually(lambda: acting.get(route)["output"]))
    assert post(acting, "cron/a/run", 202)["id"] in route
    [event] = acting.items("events", kind="action")
    assert event["message"] == "Hermes was asked to run the job “Tides”."
    monkeypatch.setitem(runner.TIME_LIMITS_S, "run", 0)
    eventually(lambda: acting.items("events", kind="action")[0]["facts"]["state"] == "timed_out")
    assert acting.column("events", "at", kind="action") == [event["at"]]
    assert acting.get(route)["state"] == "timed_out"
    eventually(lambda: not any(map(is_running, [child, *program.calls("pid")])))


@pytest.mark.parametrize("state", ["succeeded", "failed"])
def test_a_restart_that_is_the_gateway_is_judged_once_it_is_up(
    acting, home, program, monkeypatch, state
):
    monkeypatch.setattr(routes, "ANSWER_WITHIN_S", 0)
    program.does("wait_for('go'); sys.exit('Bad token.')")
    route = "actions/" + post(acting, "gateway/restart", 202)["id"]
    [pid] = eventually(lambda: program.calls("pid"))
    process = {"pid": pid, "start_time": recorded_start_time(psutil.Process(pid))}
    write_state(home, process, "starting")
    core_of(acting).scheduler.run_now([runner.FOLLOW_ACTIONS], PATIENCE_S)
    assert acting.get(route)["state"] == "running"
    if state == "succeeded":
        write_state(home, process, "running")
    else:
        program.release()
    eventually(lambda: acting.get(route)["state"] == state)
    assert acting.get(route)["became_gateway"] == is_running(pid) == (state == "succeeded")


def test_what_cannot_be_run_is_named(acting, program, open_api, tmp_path):
    write_jobs(nested := tmp_path / ".hermes/backup", job("a"))
    for home, options, status, reason in [
        (nested, {}, 503, "would act on"),
        (nested, {"demo": True}, 403, "invented"),
    ]:
        other = open_api(
            home, tmp_path / reason, allow_actions=True, token="open-sesame", **options
        )
        assert reason in post(other, "gateway/restart", status, SIGNED)["detail"]
    assert program.calls() == []
    (program.folder / "hermes").write_text("not a program")
    assert "cannot be run" in post(acting, "cron/a/run", 503)["detail"]
    (program.folder / "hermes").unlink()
    assert "no `hermes`" in post(acting, "cron/a/run", 503)["detail"]
    assert acting.items("events", kind="action") == []


def test_findings_offer_the_actions_that_mend_them(acting, home):
    write_jobs(home / "profiles/work", job("-b", last_status="error"))
    write_state(home, GONE)
    write_jobs(home)
    found = acting.by("kind", "findings")
    assert found["cron_failing"]["command"] == "hermes -p work cron run -- -b"
    assert found["cron_failing"]["actions"] == [
        {"verb": verb, "profile": "work", "job_id": "-b"} for verb in ("run", "pause")
    ]
    restart = {"verb": "restart", "profile": "default", "job_id": None}
    assert found["gateway_down"]["actions"] == [restart]


def test_a_command_goes_on_after_the_server_stops(serve, home, program):
    write_jobs(home, job("a"))
    program.does("wait_for('go'); print('still here'); open(here + '/finished', 'w')")
    server = serve("--allow-actions", "--token", "open-sesame")
    with ThreadPoolExecutor() as pool:
        pool.submit(server.http.post, "/api/cron/a/run", headers=SIGNED)
        eventually(program.calls)
        server.stop()
    program.release()
    eventually((program.folder / "finished").exists)
