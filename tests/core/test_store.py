import json
import os
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from hermes_watch.core.store import MIGRATIONS, Store
from hermes_watch.errors import SourceError
from hermes_watch.features.benchmarks.store import BenchmarkHistory
from hermes_watch.features.memwatch.retention import Retention
from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.units import DAY_S
from tests.support.homes import CHECKOUT, at

NOW = int(at("2026-06-15T09:14:30"))
LABEL = TraceLabel(4242, 1, NOW, "gateway", "default", "hermes")
SAMPLES = CHECKOUT / "tests/stores"
FORMATS = sorted(SAMPLES.glob("*.sql"))


@pytest.fixture
def store(state_dir):
    return TraceStore(state_dir)


def trace(store, pid, times):
    writer = store.writer(replace(LABEL, pid=pid))
    for t in times:
        writer.append(t, 1000)
    os.utime(writer.path, (times[-1], times[-1]))
    return writer.path


def times_in(path):
    return [json.loads(line)["t"] for line in path.read_text().splitlines()]


def load_sample(store, dump):
    store.database.path.parent.mkdir()
    with closing(sqlite3.connect(store.database.path)) as connection:
        connection.executescript(dump.read_text())


def columns_by_table(connection):
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {
        table: [column[1] for column in connection.execute(f"PRAGMA table_info({table})")]
        for (table,) in tables
    }


def rows_by_table(connection, columns):
    return {
        table: Counter(connection.execute(f"SELECT {', '.join(names)} FROM {table}"))
        for table, names in columns.items()
    }


@pytest.mark.parametrize("dump", FORMATS, ids=lambda dump: dump.stem)
def test_a_store_of_each_format_is_upgraded_and_keeps_every_row(store, tmp_path, dump):
    load_sample(store, dump)
    with closing(sqlite3.connect(store.database.path)) as connection:
        [version] = connection.execute("PRAGMA user_version").fetchone()
        columns = columns_by_table(connection)
        rows = rows_by_table(connection, columns)
    assert dump.stem == f"format-{version}"
    assert any(rows.values())
    with (
        store.database.transaction() as upgraded,
        Store(tmp_path / "fresh").transaction() as fresh,
    ):
        assert rows_by_table(upgraded, columns) == rows
        assert columns_by_table(upgraded) == columns_by_table(fresh)


def test_every_format_has_a_saved_sample():
    numbers = range(1, len(MIGRATIONS) + 1)
    assert [int(migration.name.partition("_")[0]) for migration in MIGRATIONS] == list(numbers)
    assert {dump.stem for dump in FORMATS} == {f"format-{number}" for number in numbers}


def test_labels_from_before_versions_were_kept_have_none(store):
    load_sample(store, SAMPLES / "format-1.sql")
    assert store.labels() == {"2026-06-15T0914-4242": LABEL}


def test_saved_versions_and_benchmarks_are_read(store):
    load_sample(store, SAMPLES / "format-3.sql")
    assert list(store.labels().values()) == [replace(LABEL, hermes_version="0.19.0")]
    [result] = BenchmarkHistory(store.database).results().values()
    assert (result.scenario, result.max_rss_mb, result.metric.value) == ("parse", 61.5, 1200)


def test_a_store_from_a_newer_version_is_left_alone(store):
    with store.database.transaction() as connection:
        connection.execute("PRAGMA user_version = 99")
    before = store.database.path.read_bytes()
    with pytest.raises(SourceError, match="newer hermes-watch"):
        store.writer(LABEL)
    assert store.database.path.read_bytes() == before


def test_state_is_for_its_owner_alone(store, state_dir):
    trace(store, 1, [NOW])
    assert {path.stat().st_mode & 0o077 for path in (state_dir, *state_dir.rglob("*"))} == {0}


def test_a_reused_pid_starts_its_own_trace_even_in_the_same_minute(store):
    first = store.writer(LABEL).path
    assert first.name == "2026-06-15T0914-4242.jsonl"
    assert store.writer(replace(LABEL, started_at=NOW + 10)).path != first
    assert store.writer(LABEL).path == first


def test_a_line_torn_by_a_kill_does_not_spoil_the_next(store):
    path = trace(store, LABEL.pid, [NOW])
    path.write_bytes(path.read_bytes() + b'{"t":17')
    store.writer(LABEL).append(NOW + 5, 7)
    assert json.loads(path.read_text().splitlines()[-1]) == {"t": NOW + 5, "rss_kb": 7}


def test_two_instances_settle_on_one_writer(store):
    writers = store.writer(LABEL), store.writer(LABEL)
    for t in range(NOW, NOW + 6):
        for writer in writers:
            writer.append(t, 1000)
    assert times_in(writers[0].path)[2:] == list(range(NOW + 1, NOW + 6))


def test_a_version_outlives_a_restart_that_can_no_longer_tell_it(store):
    store.writer(replace(LABEL, hermes_version="0.19.0"))
    store.writer(replace(LABEL, parent_pid=99))
    assert list(store.labels().values()) == [replace(LABEL, hermes_version="0.19.0")]


def test_a_recording_never_shares_a_file_with_the_sampler(store):
    assert store.writer(LABEL).path != store.writer(replace(LABEL, role="recorded")).path


def test_samples_older_than_fourteen_days_go(store):
    old = trace(store, 1, [NOW - 15 * DAY_S])
    running = trace(store, 2, [NOW - days * DAY_S for days in (20, 15, 13, 0)])
    Retention().apply(store, {running}, NOW)
    assert not old.exists()
    assert [label.pid for label in store.labels().values()] == [2]
    assert times_in(running) == [NOW - 13 * DAY_S, NOW]


def test_the_size_cap_takes_finished_traces_first_and_keeps_the_newest_samples(store):
    finished = trace(store, 1, range(NOW - 100, NOW))
    running = trace(store, 2, range(NOW - 400, NOW))
    Retention(max_bytes=5000).apply(store, {running}, NOW)
    assert not finished.exists()
    assert 0 < running.stat().st_size <= 5000
    assert times_in(running)[-1] == NOW - 1


def test_many_short_traces_do_not_push_out_a_long_one(store):
    long = trace(store, 1, range(NOW - 9000, NOW - 8900))
    for pid in range(2, 8):
        trace(store, pid, [NOW - 1, NOW])
    Retention(max_traces=3).apply(store, set(), NOW)
    assert long.exists()
    assert len(store.labels()) == 3
