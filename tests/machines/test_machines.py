import gzip
import json
import logging
import socket
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.machines import MACHINES, answer_for_machines
from hermes_watch.errors import SettingsError
from hermes_watch.features.machines import client, collector, machines_of
from hermes_watch.features.machines.answers import page_of
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.settings import checked_settings
from tests.support.app import core_of
from tests.support.commands import run
from tests.support.costs import make_call
from tests.support.days import keep_clear_of_midnight
from tests.support.findings import call_tool, fill_user_memory
from tests.support.machines import TOKEN, answered, ask_often, finding, hang, usage
from tests.support.server import PATIENCE_S, eventually, run_server


@pytest.mark.slow
def test_the_first_release_is_added_and_keeps_counting_once_it_is_gone(
    home, spent_a_dollar, open_api, start_machine, monkeypatch
):
    ask_often(monkeypatch)
    vps = start_machine(2.0)
    vps.find(finding(), finding(id="b", snoozed_until="2099-01-01T00:00:00+00:00"))
    budgets = {"daily_usd": 2.5, "monthly_usd": 1000, "all_machines": True}
    api = open_api(home, machines={"vps": vps.config}, budgets=budgets)
    page = answered(api)
    [machine] = page["items"]
    assert (machine["name"], machine["url"], machine["reachable"]) == ("vps", vps.url, True)
    assert machine["findings"] == {"critical": 1, "warning": 0, "info": 0}
    assert [f["url"] for f in machine["open_findings"]] == [f"{vps.url}/system?profile=default"]
    assert [each["reason"] for each in machine["unchecked"]] == ["snoozed"]
    [turn] = machine["running_turns"]
    assert (turn["title"], turn["tool"]) == ("Tidy the shed", "terminal")
    assert turn["url"] == f"{vps.url}/conversations/session-2.0?of=default"
    assert (machine["today_usd"], page["today_usd"], page["partial"]) == (2, 3, False)
    assert api.column("costs/budgets", "state") == ["exceeded", "ok"]
    assert api.get("costs/budgets")["today"]["cost_usd"] == 1
    assert api.column("findings", "message") == [
        "The daily budget is exceeded: $3.00 of $2.50 on 2 machines."
    ]

    vps.misbehave = lambda request: request.reply(502)
    eventually(lambda: api.get("machines")["partial"])
    [machine] = (page := api.get("machines"))["items"]
    assert (machine["reachable"], machine["findings"], machine["today_usd"]) == (False, None, None)
    assert (page["today_usd"], page["missing_machines"]) == (3, ["vps"])
    assert api.column("costs/budgets", "state") == ["exceeded", "unknown"]
    findings = api.by("kind", "findings")
    assert "at least $3.00" in findings["over_budget"]["message"]
    assert findings["machine_unreachable"]["facts"]["http_status"] == 502
    assert not core_of(api).service(CheckRunner).report.is_sure_of("over_budget", None)

    class NextMonth(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(32)

    with monkeypatch.context() as later:
        later.setattr(collector, "datetime", NextMonth)
        assert api.get("machines")["today_usd"] == api.get("machines")["month_usd"] == 1

    vps.misbehave = None
    eventually(lambda: api.column("findings", "kind") == ["over_budget"])
    assert not api.get("machines")["partial"]


def test_a_budget_is_of_this_machine_unless_it_says_otherwise(
    home, spent_a_dollar, open_api, start_machine
):
    api = open_api(home, machines={"vps": start_machine().config}, budgets={"daily_usd": 2.5})
    assert answered(api)["today_usd"] == 3
    assert api.column("costs/budgets", "spent_usd") == [1]


def trickle(request):
    request.reply(200)
    while not request.server.is_closing.wait(0.05):
        request.wfile.write(b" ")


def flood(request):
    request.reply(200)
    while not request.server.is_closing.is_set():
        request.wfile.write(b" " * 2**16)


@pytest.mark.slow
def test_each_bad_answer_is_named_and_no_token_gets_out(
    home, open_core, start_machine, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(client, "TIMEOUT_S", PATIENCE_S)
    elsewhere = start_machine()
    for name in "HTTP_PROXY", "ALL_PROXY":
        monkeypatch.setenv(name, elsewhere.url)
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.delenv("no_proxy", raising=False)
    ways = [
        ("too_large", flood),
        ("redirect", lambda r: r.reply(307, Location=f"{elsewhere.url}/api/status")),
        ("token", lambda r: r.reply(401, TOKEN.encode())),
        ("host", lambda r: r.reply(403)),
        ("wrong", lambda r: r.reply(200, b"<html>")),
        ("wrong", lambda r: r.reply(200, b"[" * 100_000)),
        ("wrong", lambda r: r.reply(200, gzip.compress(b"{}"), Content_Encoding="gzip")),
        ("wrong", lambda r: r.wfile.write(f"{TOKEN}\r\n\r\n".encode())),
    ]
    machines = {}
    for number, (reason, way) in enumerate(ways):
        machines[f"{reason} {number}"] = machine = start_machine()
        machine.misbehave = way
    for usd in float("nan"), -1, "1":
        machines[f"wrong {usd}"] = start_machine(usd)
    config = {name: machine.config for name, machine in machines.items()}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config["no_connection"] = {"url": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        core = open_core(home, machines=config)
        found = machines_of(core)
    assert {m.name: m.failure.reason for m in found} == {n: n.split()[0] for n in config}
    findings = core.service(CheckRunner).check_now().findings
    assert {f.subject for f in findings if f.kind == "machine_unreachable"} == set(config)
    assert elsewhere.requests == []
    assert TOKEN not in f"{found} {findings} {core.settings}"
    assert [r for r in caplog.records if r.levelno > logging.DEBUG and TOKEN in r.message] == []


@pytest.mark.slow
def test_an_answer_that_never_ends_is_given_up(home, open_core, start_machine, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_S", 0.5)
    silent, slow = start_machine(), start_machine()
    silent.misbehave, slow.misbehave = hang, trickle
    core = open_core(home, machines={"silent": silent.config, "slow": slow.config})
    assert [each.failure.reason for each in machines_of(core)] == ["timeout"] * 2


@pytest.mark.slow
def test_a_machine_that_hangs_delays_nothing_and_settings_are_followed(
    home, db, open_api, start_machine, monkeypatch
):
    ask_often(monkeypatch)
    # Nothing below can pass by waiting for this limit.
    monkeypatch.setattr(client, "TIMEOUT_S", 3600)
    slow, quick = start_machine(1.0), start_machine(2.0)
    slow.misbehave = hang
    api = open_api(home)
    assert api.get("machines")["items"] == []

    def name(**machines):
        fresh = checked_settings({"machines": machines}).machines
        core_of(api).use_settings(core_of(api).settings.model_copy(update={"machines": fresh}))

    name(slow=slow.config, quick=quick.config)
    eventually(lambda: slow.requests and quick.requests)
    eventually(lambda: api.column("machines", "today_usd") == [2, None])
    quick.answers["costs/budgets"]["today"] = usage(5)
    eventually(lambda: api.column("machines", "today_usd") == [5, None])
    assert api.column("machines", "reachable") == [True, None]
    assert api.get("machines")["partial"]
    assert [each["reason"] for each in api.get("findings")["unchecked"]] == ["unfinished"]

    name(slow=quick.config | {"token": "another"})
    eventually(lambda: api.column("findings", "subject") == ["slow"])
    assert api.column("machines", "failure") == [{"reason": "token", "http_status": 401}]
    name()
    assert (api.items("machines"), api.items("findings")) == ([], [])


@pytest.mark.slow
def test_homes_of_the_first_release_count_once(home, spent_a_dollar, open_api, start_machine):
    vps, twin = start_machine(2.0), start_machine(4.0)
    machines = {
        "a": vps.config,
        "b": vps.config | {"url": f"{vps.url}/through/a/proxy"},
        "c": {"url": vps.url.upper() + "/"},
        "d: another home at that path": twin.config,
        "e: another home at our path": start_machine(8.0, home).config,
        "f": start_machine(1.0, home, "own").config,
    }
    page = answered(open_api(home, machines=machines))
    assert [each["same_as"] for each in page["items"]] == [None, "a", "a", None, None, None]
    assert [each["name"] for each in page["items"] if each["is_this_machine"]] == ["f"]
    assert (page["today_usd"], page["partial"]) == (1 + 2 + 4 + 8, False)


@pytest.mark.slow
def test_two_servers_with_one_list_agree_on_the_sum(home, spent_a_dollar, serve, tmp_path):
    keep_clear_of_midnight(utc_offset_s=5.5 * 3600)
    other, config, now = tmp_path / "other", tmp_path / "config.toml", time.time()
    other.mkdir()
    # Its days begin 5.5 hours before ours, so one of these calls is in only one of the two.
    (other / "config.yaml").write_text("timezone: Asia/Kolkata\n")
    fill_user_memory(other)
    midnight = now // 86_400 * 86_400
    with closing(StateWriter(other / "state.db")) as db:
        for name, when, usd in ("early", midnight - 3600, 16), ("a", midnight, 4), ("own", now, 2):
            db.start_session(name, when, "cli", model="large")
            make_call(other, db, name, when, usd, logged=False)
        db.add_message("own", now + 0.1, "user", "Go on")
        call_tool(db, "own", age_s=-0.2)
    config.write_text("")
    flags = "--config", config, "--token", TOKEN.replace(" ", "-")
    headers = {"Authorization": f"Bearer {flags[-1]}"}
    here = serve(*flags)
    with run_server(
        "--home", other, "--state-dir", tmp_path / "s", "--base-path", "/w", *flags
    ) as there:
        urls = {"here": here.url, "there": there.url}
        urls["twice"] = there.url.replace("127.0.0.1", "localhost")
        section = '[machines.{}]\nurl = "{}"\ntoken = "{}"\n'
        for server in here, there:
            server.http.headers.update(headers)
            server.wait_for_checks()
        config.write_text("".join(section.format(*each, flags[-1]) for each in urls.items()))
        for server in here, there:
            eventually(lambda server=server: server.items("machines"))
        page = answered(here)
        assert [m["today_usd"] for m in page["items"]] == [None, 6, None]
        assert (page["today_usd"], page["partial"]) == (7, False)
        [full] = page["items"][1]["open_findings"]
        [own] = there.items("findings", kind="memory_full")
        assert (full["facts"], full["url"]) == (own["facts"], there.url + own["link"])
        page = answered(there)
        assert [m["is_this_machine"] for m in page["items"]] == [False, True, True]
        assert page["today_usd"] == page["own_today_usd"] + page["items"][0]["today_usd"]


@pytest.mark.slow
def test_check_prints_every_machine_as_plain_text(
    home, spent_a_dollar, state_dir, start_machine, tmp_path
):
    vps, config = start_machine(), tmp_path / "config.toml"
    config.write_text(f'[machines.vps]\nurl = "{vps.url}"\ntoken = "{TOKEN}"')
    command = "check", "--home", home, "--state-dir", state_dir, "--config", config
    clear = run(*command)
    assert (clear.exit_code, clear.output.splitlines()[0]) == (0, "All clear.")
    assert "$3.00" in clear.output
    assert f"Running on vps: Tidy the shed {vps.url}/conversations/" in clear.output

    odd = f"\x1b]0;title\x07\n{'x' * 980}{TOKEN}"
    facts = {"machine": TOKEN, "reason": "token"}
    vps.find(
        finding(message=odd, profile=odd, since="0001-01-01T00:00:00+14:00", link="@b.example"),
        finding(kind="machine_unreachable", facts=facts, link=f"/?t={TOKEN.replace(' ', '%20')}"),
    )
    result = run(*command)
    assert result.exit_code == 2
    assert "critical  vps: The gateway died." in result.output
    as_json = run(*command, "--json").output
    for unwanted in "\x1b", "\x07", "All clear", "open s", "sesame", "b.example", "gateway start":
        assert unwanted not in result.output + as_json
    assert json.loads(as_json)["machines"]["items"][0]["findings"]["critical"] == 2
    assert run(*command, "--profile", "default").exit_code == 0

    vps.misbehave = lambda request: request.reply(500)
    result = run(*command)
    assert (result.exit_code, "The sum is partial" in result.output) == (1, True)


def test_links_stay_inside_the_dashboard():
    url = "https://vps.example/hermes"
    for link in "/", "/skills/a%2Fb?of=work", "/costs?since=2026-01-01T00%3A00%3A00%2B00%3A00":
        assert page_of(url, link) == url + link
    for link in (
        "", "//b.example", ".b.example", "@b.example", "javascript:alert(1)", "https://b.example",
        "/../admin", "/%2e%2E/admin", "/a%2F..%2F..%2Fadmin", "/\\b.example", "/.\t./x", "/a\n",
    ):  # fmt: skip
        assert page_of(url, link) == f"{url}/"


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ({}, "machines.vps.url: Field required"),
        ({"url": "vps.example:9330"}, "use an address such as"),
        ({"url": "https://me:hunter2@vps.example"}, "no password"),
        ({"url": "https://vps.example/?token=hunter2"}, "no password"),
        ({"url": "https://vps.example:99999"}, "machines.vps.url: Port out of range"),
        ({"url": "https://vps.example", "token": "hunter2\n2"}, "machines.vps.token: use 1 to"),
        ({"url": "https://vps.example", "tokn": "hunter2"}, "machines.vps.tokn: no such setting"),
    ],
)
def test_a_bad_section_is_named_without_its_secret(section, complaint):
    with pytest.raises(SettingsError, match=complaint) as refusal:
        checked_settings({"machines": {"vps": section}})
    assert "hunter2" not in str(refusal.value)


def test_the_demo_has_machines_and_opens_no_connection(home, open_core, monkeypatch):
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *_, **__: pytest.fail("A name was looked up.")
    )
    core = open_core(home, machines=MACHINES)
    answer_for_machines(core)
    vps, laptop = machines_of(core)
    assert (vps.running, vps.open_findings[0].facts.name) == (1, "Price watch")
    assert (vps.today_usd > 0, laptop.reachable) == (True, False)
