"""Whatever a source holds, its parser gives an answer or a problem, and never a fault."""

import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import given, note
from hypothesis import strategies as st

from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME
from hermes_watch.demo.files import write
from hermes_watch.errors import SettingsError
from hermes_watch.features.logs.query import LogFilter
from hermes_watch.features.logs.routes import list_log_records
from hermes_watch.features.memwatch.saved_trace import TraceCache
from hermes_watch.features.memwatch.trace_file import TraceFile
from hermes_watch.hermes.cron.schedule import parse_schedule
from hermes_watch.hermes.memory import SEPARATOR, read_entries
from hermes_watch.hermes.processes.commands import mcp_server_name, recognise, role_of_child
from hermes_watch.settings import load_settings
from tests.support.app import run_app, run_core
from tests.support.examples import examples
from tests.support.full_home import build_full_home
from tests.support.odd_values import odd_document, odd_text
from tests.support.samples import DOCUMENTS, NOW, TABLES, TEXTS

pytestmark = pytest.mark.slow

SEEDS = st.randoms(use_true_random=True)
# Each of these examples changes every source at once, and asks all these routes.
THROUGH_THE_API = examples(6)
ROUTES = [
    "memory", "skills", "skills/kitchen/tea", "changes", "cron", "cron/runs", "cron/tides",
    "system", "system/tools", "logs", "logs/groups", "memwatch", "memwatch/tui-1/series",
    "sessions", "conversations", "search?q=the", "projects", "costs?by=model", "costs/latency",
    "costs/budgets", "costs/cron", "findings", "../metrics",
    "conversations/chat/preview?budget_tokens=99",
    "conversations/note/preview?budget_tokens=99&policy=fixed",
    *(
        f"conversations/{name}{part}"
        for name in ("chat", "note")
        for part in ("", "/messages", "/context", "/export")
    ),
]  # fmt: skip


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    root = tmp_path_factory.mktemp("parsers").resolve()
    home = build_full_home(root / "hermes", "delete")
    with run_app(home, root / "state", ink_dir=[root / "ink"]) as api:
        yield SimpleNamespace(home=home, http=api.http)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


def save_document(path, document):
    if path.suffix == ".yaml":
        text = yaml.safe_dump(document)
    elif path.suffix == ".jsonl" and isinstance(document, list):
        text = "".join(f"{json.dumps(line)}\n" for line in document)
    else:
        text = json.dumps(document)
    write(path, text)


def save_tables(path, tables):
    def cell(value):
        if isinstance(value, dict | list):
            return json.dumps(value)
        if isinstance(value, str) and "\ud800" in value:
            return b"\xff\0"
        return float(value) if isinstance(value, int) and value >= 2**63 else value

    with closing(sqlite3.connect(path)) as connection, connection:
        for table in TABLES:
            connection.execute(f"DELETE FROM {table}")
            for row in (
                row for row in tables[table] if isinstance(row, dict) and "".join(row).isascii()
            ):
                with suppress(sqlite3.IntegrityError, sqlite3.OperationalError):
                    sql = (
                        f"INSERT INTO {table} ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
                    )
                    connection.execute(sql, [*map(cell, row.values())])


def save_all(home, documents=DOCUMENTS, texts=TEXTS, tables=TABLES):
    for name, document in documents.items():
        save_document(home / name, document)
    for name, text in texts.items():
        write(home / name, text)
    save_tables(home / "state.db", tables)


def assert_every_route_answers(http):
    """A fault in the server is raised here. An item can be lost with its id."""
    for route in ROUTES:
        response = http.get(f"/api/{route}")
        assert response.status_code in (200, 404, 422, 503), route
        assert response.status_code == 200 or "/" in route, route


def test_a_day_of_zero_beside_seconds_is_the_first_as_in_hermes():
    schedule = parse_schedule({"kind": "cron", "expr": "0 0 0 * * 30"})
    assert schedule.runs_per_month() == pytest.approx(12 * 30 / 365)


def test_the_samples_are_good(scene):
    save_all(scene.home)
    for route in ROUTES:
        response = scene.http.get(f"/api/{route}").raise_for_status()
        assert '"problems":[{' not in response.text, route


@THROUGH_THE_API
@given(SEEDS)
def test_any_value_can_stand_in_any_field_of_a_file(scene, rng):
    note(documents := {name: odd_document(good, rng) for name, good in DOCUMENTS.items()})
    save_all(scene.home, documents=documents)
    assert_every_route_answers(scene.http)


@THROUGH_THE_API
@given(SEEDS)
def test_any_word_can_stand_anywhere_in_a_text(scene, rng):
    good_texts = TEXTS | {"config.yaml": yaml.safe_dump(DOCUMENTS["config.yaml"])}
    note(texts := {name: odd_text(good, rng) for name, good in good_texts.items()})
    save_all(scene.home, texts=texts)
    assert_every_route_answers(scene.http)


@THROUGH_THE_API
@given(SEEDS)
def test_any_value_can_stand_in_any_column(scene, rng):
    note(tables := {t: [odd_document(row, rng) for row in rows] for t, rows in TABLES.items()})
    save_all(scene.home, tables=tables)
    assert_every_route_answers(scene.http)


@given(SEEDS, st.sampled_from(["*/5 9-17 * * mon-fri", "0 0 1,15 2 *", "0 0 L * 1#2 30", "@daily"]))
def test_a_schedule_that_recurs_has_rising_due_times(rng, good):
    fields = [
        rng.choice([each] * 5 + ["0", "60", "*/0", "5-1", "L", "?", "W", "²", "31"])
        for each in good.split()
    ]
    schedule = parse_schedule({"kind": "cron", "expr": odd_text(" ".join(fields), rng)})
    due = schedule.due_times(NOW, NOW + 86_400, UTC)
    assert (schedule.runs_per_month() is not None) == schedule.recurs
    assert list(due) == sorted({at for at in due if at > NOW})


@given(
    st.lists(
        st.sampled_from(
            ["hermes", "python", "node", "-m", "-p", "-X", "gateway", "--profile=", "--"]
        )
        | st.text()
    )
)
def test_only_a_command_line_that_names_hermes_is_taken_for_it(argv):
    assert recognise(argv) is None or "hermes" in argv
    assert role_of_child(argv, "gateway") in ("child", "shell")
    assert mcp_server_name(argv, {"tables": ["serve-tables", "now"]}) is None


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="§\r\ufeff"))
        .map(str.strip)
        .filter(bool),
        unique=True,
    )
)
def test_memory_entries_come_back_as_they_were_written(scratch, entries):
    write(scratch / "MEMORY.md", SEPARATOR.join(entries))
    assert read_entries(scratch / "MEMORY.md") == entries


def arrive_in_pieces(path, data, rng):
    path.unlink(missing_ok=True)
    cuts = sorted(rng.choices(range(len(data)), k=4))
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        with path.open("ab") as file:
            file.write(data[start:end])
        yield


@examples(20)
@given(SEEDS)
def test_a_log_reads_the_same_however_it_is_torn_on_the_way(tmp_path_factory, rng):
    def records(core):
        return list_log_records(core, None, Paging(None, None), ALL_TIME, LogFilter())

    folder = tmp_path_factory.mktemp("torn")
    (path := folder / "home/logs/agent.log").parent.mkdir(parents=True)
    with (
        run_core(folder / "home", folder / "followed") as followed,
        run_core(folder / "home", folder / "whole") as whole,
    ):
        for _ in arrive_in_pieces(path, odd_text(TEXTS["logs/agent.log"], rng).encode(), rng):
            records(followed)
        assert records(followed) == records(whole)


@given(SEEDS)
def test_a_trace_reads_the_same_however_it_is_torn_on_the_way(scratch, rng):
    path = scratch / "trace.jsonl"
    good = "".join(f"{json.dumps(line)}\n" for line in DOCUMENTS["logs/memwatch/tui-1.jsonl"])
    followed, whole = (TraceFile(path, TraceCache(scratch / "parsed")) for _ in range(2))
    for _ in arrive_in_pieces(path, odd_text(good, rng).encode(), rng):
        followed.refresh()
    whole.refresh()
    assert followed.stats.out_of_order == whole.stats.out_of_order
    assert followed.series(0, 1e10, 1000) == whole.series(0, 1e10, 1000)


@given(SEEDS)
def test_our_own_config_loads_or_is_refused_in_one_line(scratch, rng):
    good = (
        'home = "~/h"\nport = 9400\nallowed_host = ["a"]\nink_dir = ["i"]\n[budgets]\n'
        'daily_usd = 2.5\n[prices."a/b"]\ninput = 3\noutput = 15\n'
    )
    write(scratch / "watch.toml", odd_text(good, rng))
    try:
        outcome = str(load_settings(config=scratch / "watch.toml").port)
    except SettingsError as error:
        outcome = str(error)
    assert len(outcome.split("\n")) == 1
