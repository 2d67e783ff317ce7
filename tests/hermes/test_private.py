"""No secret leaves by any way out."""

import base64
import json
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest

from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.demo.files import iso, write, write_json, write_memory
from hermes_watch.features.history import TextChange
from tests.hermes.test_masking import PEM, PEM_BODY, R
from tests.support.app import core_of
from tests.support.forked import run_forked
from tests.support.full_home import build_full_home
from tests.support.hermes import HERMES_PATIENCE_S
from tests.support.homes import append_log, job, log_line, write_jobs, write_skill
from tests.support.routes import api_document, every_request, visit_every_route
from tests.support.server import eventually, run_server

KEY = f"sk-{R}"
# Too short to be known by its shape, so it shows wherever a cut came before the masking.
TELLTALE = R[:5]
# It has no shape and no name: only the refusal to read its file keeps it in.
UNMASKABLE = "marmalade"


def straddling(limit):
    return f"{'.' * (limit - 11)} {KEY} and more"


def everything_served(http):
    urls = [url for each in every_request(http).values() for url in each or ()]
    return {url: http.get(url).text for url in urls}


def leaks(answers, secret):
    return [url for url, text in answers.items() if secret.lower() in text.lower()]


@pytest.fixture
def leaky_home(home):
    build_full_home(home)
    at, cuts = time.time() - 600, [straddling(n) for n in (48, 50, 200, 300, 420, 1000, 1024)]
    texts = [f"the {KEY}", PEM.format(PEM_BODY), *cuts, *map(straddling, (1990, 4000, 8000))]
    with closing(StateWriter(home / "state.db")) as db:
        for n, text in enumerate([*texts, *map(straddling, range(60, 200, 4))]):
            db.start_session(f"s{n}", at + n, "cli", title=None if n else text, model=KEY)
            db.add_message(f"s{n}", at + n, "user", text)
        for text in texts:
            calls = tool_calls("c", "terminal", run=text)
            db.add_message("s0", at, "assistant", text, reasoning=text, tool_calls=calls)
            failure = json.dumps({"error": text, "exit_code": 1})
            db.add_message("s0", at, "tool", failure, tool_call_id="c", tool_name="terminal")
            noted = tool_calls(str(len(text)), "memory", action="add", target="user", content=text)
            db.add_message("s0", at, "assistant", "", tool_calls=noted)
            db.add_message("s0", at, "tool", '{"success": true}', tool_call_id=str(len(text)))
    write_memory(home, "MEMORY.md", texts)
    write(home / "SOUL.md", "\n".join(texts))
    write(home / "config.yaml", f"model:\n  base_url: https://ada:{R}@host/v1\n  api_key: {R}\n")
    for n, text in enumerate(cuts):
        write_skill(home, f"leaky{n}", f"name: leaky{n}\ndescription: '{text}'", "\n".join(texts))
        output = f"# Cron Job: j{n}\n\n## Response\n{text}"
        write(home / f"cron/output/j{n}/2026-01-05_12-00-00.md", output)
    failing = {"last_status": "error", "last_run_at": iso(at)}
    jobs = (
        job(f"j{n}", prompt=t, last_error=t, **failing) | {"name": ""} for n, t in enumerate(cuts)
    )
    write_jobs(home, *jobs, job("named", **failing) | {"name": f"ping {KEY}"})
    append_log(home, *(log_line("s0", text, level="ERROR") for text in texts))
    write_json(home / "gateway_state.json", {"gateway_state": "stopped", "exit_reason": KEY})
    inbox = {"ts": iso(at), "type": "inbox", "rendered": straddling(420)}
    write(home.with_name("ink") / "leaky.jsonl", json.dumps(inbox) + "\n")
    return home


def test_no_route_serves_a_secret_or_a_part_of_one(leaky_home, serve):
    server = serve("--ink-dir", leaky_home.with_name("ink"))
    eventually(lambda: server.get("system/tools")["total"])
    eventually(lambda: "PRIVATE KEY" in server.http.get("/api/changes").text)
    answers = everything_served(server.http)
    [ink] = [each for each in server.column("conversations", "id", limit=500) if "leaky" in each]
    for url in [
        *(f"conversations/s0{tail}" for tail in ("", "/messages", "/context", "/export")),
        "conversations/s0/export?format=json",
        f"conversations/{ink}/messages",
        "search?q=more&limit=200",
        *(f"skills/leaky{n}" for n in range(7)),
        *(f"cron/j{n}" for n in range(7)),
    ]:
        answers[url] = server.http.get(f"/api/{url}").raise_for_status().text
    assert leaks(answers, TELLTALE) == []
    assert {"/metrics", "/api/logs", "/api/findings", "/api/memory"} <= {*leaks(answers, "[redac")}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "report costs --by conversation", "report context"])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_no_report_prints_one(leaky_home, state_dir, command, form):
    flags = "--home", leaky_home, "--state-dir", state_dir, *form
    result = run_forked(*command.split(), *flags)
    assert result.stdout
    assert TELLTALE not in result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("route", ["search", "logs", "sessions", "conversations"])
def test_a_search_does_not_confirm_a_guess(leaky_home, api, route):
    assert api.items(route, q="the")
    assert api.items(route, q=KEY) == api.items(route, q=KEY[:9]) == []


def test_a_cursor_does_not_carry_one(db, api):
    for name in "ab":
        db.start_session(name, 1, "cli", title=f"{name} {KEY}")
    cursor = api.get("sessions", sort="title", limit=1)["next"]
    assert b"[redacted]" in base64.urlsafe_b64decode(cursor + "==")


def test_a_message_that_is_cut_in_a_secret_still_says_that_it_is_cut(db, api):
    db.start_session("s", 1, "cli")
    db.add_message("s", 1, "assistant", "", tool_calls=tool_calls("c", "t", run=straddling(1980)))
    db.add_message("s", 1, "tool", "Done", tool_call_id="c")
    assert api.column("conversations/s/messages", "truncated") == [True, True]


SECRET_FILES = [
    ".env", "auth.json", "mcp-tokens/a.json", "pairing/notes.md", "home/a.log", "backups/SKILL.md",
    "profiles/work/.env", "profiles/work/shared/a.md", "../.ssh/id_rsa",
]  # fmt: skip
SERVED_WHOLE = [
    "memories/MEMORY.md", "SOUL.md", "skills/x/SKILL.md", "skills/x/references/a.md",
    "cron/output/x/2026-01-05_12-00-00.md", "logs/agent.log", "logs/errors.log.1",
    "logs/memwatch/x.jsonl", "active_profile",
]  # fmt: skip


def link_to_secret(home, secret, link):
    write(home / secret, f"{UNMASKABLE}\n")
    for name in SERVED_WHOLE:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        link(home / secret, home / name)
    write_jobs(home, job("x"))


@pytest.mark.slow
def test_a_link_leads_no_route_to_a_secret_file(home, db, open_api):
    link_to_secret(home, ".env", os.symlink)
    assert leaks(everything_served(open_api(home).http), UNMASKABLE) == []


@pytest.mark.parametrize(
    ("secret", "link"), [*((name, os.symlink) for name in SECRET_FILES), (".env", os.link)]
)
def test_each_kind_of_secret_file_is_refused_behind_a_link(home, db, open_api, secret, link):
    link_to_secret(home, secret, link)
    api = open_api(home)
    routes = "memory", "skills/x", "cron/runs", "logs", "memwatch", "status"
    assert leaks({each: api.http.get(f"/api/{each}").text for each in routes}, UNMASKABLE) == []
    assert "Links to" in api.get("memory")["problems"][0]["message"]


@pytest.mark.slow
def test_nor_does_a_linked_folder_or_a_file_that_is_parsed(home, db, api):
    write(home / "backups/x/SKILL.md", f"---\nname: x\ndescription: {UNMASKABLE}\n---\n")
    write_json(home / "mcp-tokens/a.json", {"jobs": [job(UNMASKABLE)]})
    for name, target in {"skills/x": "backups/x", "cron/jobs.json": "mcp-tokens/a.json"}.items():
        (home / name).parent.mkdir()
        (home / name).symlink_to(home / target)
    assert leaks(everything_served(api.http), UNMASKABLE) == []
    assert api.problems("cron") == {"cron/jobs.json": "unreadable"}


def test_a_link_to_ones_own_notes_is_followed(home, db, api):
    write(notes := home.parent / "dotfiles/home/shared/notes.md", "Likes tea.")
    (home / "memories").mkdir()
    (home / "memories/USER.md").symlink_to(notes)
    assert api.by("store", "memory")["user"]["entries"] == ["Likes tea."]


@pytest.mark.slow
def test_a_crafted_id_reaches_no_file(home, open_api):
    build_full_home(home)
    names = ".env", "secret.md", "secret.jsonl", "SKILL.md", "pairing/SKILL.md"
    for name in names:
        write(home / name, UNMASKABLE)
    http = open_api(home).http
    routes = [path for path in api_document()["paths"] if "{" in path]
    ends = ".env", "secret", "pairing", ""
    ids = [f"{'%2E%2E%2F' * up}{end}" for up in (1, 2, 3) for end in ends]
    for crafted in [*ids, *(f"{home}/{end}".replace("/", "%2F") for end in ends), "..%5C.env%00"]:
        for route in [*routes, "/assets/{a}"]:
            url = route.format_map(dict.fromkeys(_fields(route), crafted))
            response = http.get(url)
            assert response.status_code in (404, 405, 422), url
            assert UNMASKABLE not in response.text


def _fields(route):
    return [part.strip("{}") for part in route.split("/") if part.startswith("{")]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes.")
def test_our_state_is_the_owners_alone_whatever_the_umask(leaky_home, state_dir):
    flags = "--home", leaky_home, "--state-dir", state_dir
    with run_server(*flags, umask=0) as server:
        visit_every_route(server.http)
        eventually(lambda: list(state_dir.rglob("*.jsonl")))
    paths = [state_dir, *state_dir.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.slow
def test_a_job_that_hermes_named_after_a_cut_prompt_shows_no_password(home, db, open_api):
    prompt = f"Dump it every night: postgres://ada:{R}@db/app"
    digits = f"Dump it every night, from here: postgres://ada:123{R}@db/app"
    name, failing = prompt[:50], {"last_status": "error", "last_run_at": iso(time.time() - 60)}
    jobs = (
        job(f"j{n}", prompt=p, **failing) | {"name": p[:50]} for n, p in enumerate([prompt, digits])
    )
    write_jobs(home, *jobs)
    write(
        home / "cron/output/gone/2026-01-05_12-00-00.md", f"# Cron Job: {name}\n\n## Response\nOk"
    )
    db.start_session("cron_j0_20260105_120000", time.time() - 60, "cron", title=f"{name} · Jan 05")
    append_log(home, log_line("s", f"Job '{name}' failed: no", level="ERROR"))
    answers = everything_served(open_api(home).http)
    assert leaks(answers, TELLTALE) == leaks(answers, "ada:123") == []
    assert {"/metrics", "/api/cron", "/api/findings"} <= {*leaks(answers, "ada:[redacted]")}


def test_a_diff_is_masked_as_the_whole_file_is():
    before = "\n".join([PEM.partition("\n")[0], *(R[n:] + R[:n] for n in range(9)), "-----END"])
    lines = TextChange("changed", before, before.replace(R[5:] + R[:5], R[::-1])).lines()
    assert {text for _, text in lines} == {"[redacted]"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_homes_own_secrets_are_masked_by_value(home, db, open_api, encoding):
    hidden = ["plum-Tart7", 'two "odd" words', R[::-1], "mint/Tea9", "fig4Jam-roll", "oat8Cake-x"]
    plain = "ollama postgres anthropic/claude-sonnet-4-5 123456789012"
    env = (
        f"export SUDO_PASSWORD={hidden[0]} # mine\r\nMAIL_PASS='{hidden[1]}'\r\n"
        f"# SHOP={hidden[2]}\r\n"
        "DATABASE_URL=postgres://ada:mint%2FTea9@db/app\r\nOPENAI_API_KEY=ollama\r\n"
        "DB_PASSWORD=postgres\r\nLLM_MODEL=anthropic/claude-sonnet-4-5\r\nCHAT_ID=123456789012\r\n"
    )
    (home / ".env").write_bytes(env.encode(encoding))
    write_json(home / "profiles/work/auth.json", {"providers": {"a": {"access_token": hidden[4]}}})
    write(home / "config.yaml", f"mcp_servers:\n  a:\n    args: [--token, {hidden[5]}]\n")
    write_memory(home, "MEMORY.md", [*hidden, json.dumps(hidden[1]), f"{R[::-1][:12]}...", plain])
    entries = open_api(home).by("store", "memory", profile="default")["memory"]["entries"]
    assert entries == [*["[redacted]"] * 6, '"[redacted]"', "[redacted]...", plain]


def test_a_secret_that_reaches_env_later_leaves_the_caches_and_the_index(home, db, api):
    secret = "plum-Tart7"
    db.start_session("s", 1, "cli", title=f"Use {secret}")
    db.add_message("s", 1, "user", f"Use {secret}")
    db.add_message("s", 2, "assistant", "", tool_calls=tool_calls("c", "terminal", command=secret))
    write_memory(home, "MEMORY.md", [secret])
    write_skill(home, "tart", f"name: tart\ndescription: {secret}", secret)
    routes = "sessions conversations conversations/s/messages activity memory skills skills/tart"

    def showing():
        return leaks({each: api.http.get(f"/api/{each}").text for each in routes.split()}, secret)

    assert showing() == routes.split()
    write(home / ".env", f"SUDO_PASSWORD={secret}\n")
    assert showing() == []
    for route in "sessions", "conversations", "activity", "search":
        eventually(lambda route=route: not api.items(route, q=secret[:6]))
    write(home / ".env", "")
    assert showing() == []


def test_a_renewed_login_is_masked_and_outdates_nothing(home, api):
    secrets, login = core_of(api).secrets, {"refresh_token": "plum-Tart7"}
    write_json(home / "auth.json", {"providers": {"a": login}})
    write_memory(home, "MEMORY.md", ["plum-Tart7"])
    assert api.by("store", "memory", profile="default")["memory"]["entries"] == ["[redacted]"]
    assert secrets.generation == 0


def test_what_the_real_hermes_saves_and_cuts_is_masked(hermes, home, open_api):
    prompt = f"Dump it every night: postgres://ada:{R}@db/app and log in with plum-Tart7"
    commands = ["cron", "create", "every 1h", prompt], ["config", "set", "SHOP_TOKEN", "plum-Tart7"]
    for process in [hermes.start(*each, stdout=subprocess.DEVNULL) for each in commands]:
        assert process.wait(HERMES_PATIENCE_S) == 0
    api = open_api(home)
    [job] = api.items("cron")
    assert job["name"] == "Dump it every night: postgres://ada:[redacted]"
    answers = {url: api.http.get(url).text for url in (f"/api/cron/{job['id']}", "/metrics")}
    assert leaks(answers, TELLTALE) == leaks(answers, "plum-Tart7") == []
    assert leaks(answers, "log in with [redacted]")
