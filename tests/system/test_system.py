import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
import yaml

from hermes_watch.demo.files import iso, write, write_json
from tests.support.history import call

SECRET = "hunter2-do-not-show"


def configure(home, **config):
    write(home / "config.yaml", yaml.safe_dump(config))


def write_board(path, *statuses):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as board, board:
        board.execute("CREATE TABLE IF NOT EXISTS tasks (status TEXT)")
        board.executemany("INSERT INTO tasks VALUES (?)", [(status,) for status in statuses])


def test_an_empty_home_has_nothing_and_no_problem(api):
    page = api.get("system")
    [system] = page["items"]
    assert (page["problems"], page["boards"], system["gateway"]["state"]) == ([], [], "absent")
    assert (system["model"], system["database"], system["providers"]) == (None, None, [])
    assert (page["dashboard"]["pid"], page["dashboard"]["rss_kb"] > 10_000) == (os.getpid(), True)


@pytest.mark.parametrize(
    ("pool", "state", "usable"),
    [
        ([("ok", 0, None), ("dead", 60, 401)], "ok", 1),
        ([(None, 0, None)], "no_errors", 1),
        ([("exhausted", 600, 429), ("dead", 60, 401)], "cooling_down", 0),
        ([("exhausted", 4000, 429)], "no_errors", 1),
        ([("exhausted", 600, 401)], "no_errors", 1),
        ([("dead", 60, 401)], "dead", 0),
        ([], "unknown", None),
    ],
)
def test_a_provider_is_as_well_as_its_best_credential(home, api, pool, state, usable):
    configure(home, model={"default": "m", "provider": "acme"})
    entries = [
        {"last_status": status, "last_status_at": iso(time.time() - age_s), "last_error_code": code}
        for status, age_s, code in pool
    ]
    write_json(home / "auth.json", {"credential_pool": {"acme": entries}})
    [provider] = api.items("system")[0]["providers"]
    assert (provider["state"], provider["usable_credentials"]) == (state, usable)
    assert bool(provider["cooling_down_until"]) == (state == "cooling_down")


def test_no_secret_is_served_even_from_a_damaged_file(home, api):
    configure(
        home,
        model={"default": "m", "provider": "acme", "api_key": SECRET, "base_url": SECRET},
        fallback_model={"model": "small", "provider": "other", "api_key": SECRET},
        mcp_servers={
            "web": {"url": f"https://example.invalid/{SECRET}", "headers": {"Key": SECRET}},
            "local": {"command": SECRET, "args": [SECRET], "env": {"K": SECRET}, "enabled": False},
        },
    )
    entry = dict.fromkeys(["access_token", "label", "last_error_message", "auth_type"], SECRET)
    stored = {
        "providers": {"nous": {"refresh_token": SECRET}},
        "credential_pool": {"acme": [entry]},
    }
    write_json(home / "auth.json", stored)
    [system] = api.items("system")
    assert SECRET not in json.dumps(system)
    assert [provider["name"] for provider in system["providers"]] == ["acme", "other", "nous"]
    assert [tuple(server.values()) for server in system["mcp_servers"]] == [
        ("local", "stdio", False, 0),
        ("web", "http", True, None),
    ]
    write(home / "auth.json", f'{{"key": "{SECRET}')
    write(home / "config.yaml", f'model:\n  api_key: "{SECRET}\n: [')
    assert api.problems("system") == {"auth.json": "corrupt", "config.yaml": "corrupt"}
    assert SECRET not in json.dumps([api.get("system"), api.get("status")])


def test_plugins_come_from_the_home_and_the_config(home, api):
    configure(home, plugins={"enabled": ["on", "bundled", "both"], "disabled": ["both"]})
    for folder in "on", "both", "group/idle":
        write(home / "plugins" / folder / "plugin.yaml", "version: 1")
    write(home / "plugins/torn/plugin.yaml", "name: [")
    found = {p["id"]: (p["state"], p["in_home"]) for p in api.items("system")[0]["plugins"]}
    assert found == {
        "on": ("enabled", True),
        "both": ("disabled", True),
        "group/idle": ("not_enabled", True),
        "torn": ("broken", True),
        "bundled": ("enabled", False),
    }


def test_boards_are_counted_live_and_a_damaged_one_is_named(home, server):
    write_board(home / "kanban/boards/_archived/kanban.db", "done")
    write(home / "kanban/boards/torn/kanban.db", "Not a database, and long enough. " * 9)
    assert server.problems("system") == {"kanban/boards/torn/kanban.db": "corrupt"}
    expected = [{"name": "default", "tasks": {"todo": 1, "done": 2}}]
    with server.listen() as listener:
        write_board(home / "kanban.db", "done", "todo", "done")
        listener.until("system", lambda: server.get("system")["boards"] == expected)


def test_the_database_s_size_and_an_mcp_tool_s_server(home, db, api):
    configure(home, mcp_servers={"tide": {"command": "a"}, "tide-tables": {"command": "b"}})
    db.start_session("s", time.time(), "cli")
    call(db, "mcp_tide_tables_lookup")
    size = api.items("system")[0]["database"]
    on_disk = [(home / name).stat().st_size for name in ("state.db", "state.db-wal")]
    assert [size["size_bytes"], size["wal_bytes"], size["session_count"]] == [*on_disk, 1]
    assert api.column("system/tools", "mcp_server") == ["tide-tables"]


def test_settings_are_unknown_until_the_config_can_be_read(home, api):
    write(home / "config.yaml", "model: [")
    assert api.column("system", "config_known") == [False]
    write(home / "config.yaml", "timezone: UTC")
    assert api.column("system", "config_known") == [True]


def test_the_default_model_can_name_its_own_provider(home, api):
    write(home / "config.yaml", "model: {provider: auto, default: {provider: nous, model: large}}")
    [system] = api.items("system")
    assert (system["model"], system["provider"]) == ("large", "nous")
