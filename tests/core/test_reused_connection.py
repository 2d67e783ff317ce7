"""While the lease is held, reads pass one connection on. That must not show in any answer."""

import os
import sqlite3
from contextlib import closing

import psutil
import pytest

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database, ReusedConnection


def create(path, word):
    writer = sqlite3.connect(path, isolation_level=None)
    writer.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT '{word}' AS a")
    return writer


def read(path):
    with Database(path) as database:
        return database.columns("t"), database.query("SELECT a FROM t")


def handles_on(path):
    return [file.path for file in psutil.Process().open_files()].count(f"{path}-wal")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def test_one_connection_is_kept_until_its_holder_is_closed(path):
    with closing(create(path, "old")):
        with closing(ReusedConnection(path)):
            with Database(path) as one, Database(path) as other:
                assert one.columns("t") == other.columns("t")
            read(path)
            assert handles_on(path) == 2
        read(path)
        assert handles_on(path) == 1


def test_it_sees_new_rows_and_columns(path):
    with closing(create(path, "old")) as writer, closing(ReusedConnection(path)):
        assert read(path) == read(path) == ({"a"}, [("old",)])
        writer.executescript("ALTER TABLE t ADD b; UPDATE t SET a = 'new'")
        assert read(path) == ({"a", "b"}, [("new",)])


def test_it_does_not_stay_with_a_replaced_file(path, tmp_path):
    with closing(create(path, "old")), closing(ReusedConnection(path)):
        read(path)
        with closing(create(other := tmp_path / "other.db", "new")):
            for ending in "", "-wal", "-shm":
                os.replace(f"{other}{ending}", f"{path}{ending}")
            assert read(path) == ({"a"}, [("new",)])


def test_a_connection_whose_file_went_during_the_read_is_not_kept(path):
    with closing(create(path, "old")), closing(ReusedConnection(path)):
        with Database(path) as database:
            database.columns("t")
            os.rename(f"{path}-wal", f"{path}.gone-wal")
        assert handles_on(f"{path}.gone") == 1


def test_an_error_that_is_kept_holds_no_file_open(path):
    path.write_bytes(b"Not a database." * 100)
    with pytest.raises(SourceError) as kept:
        read(path)
    assert kept.value.kind == "corrupt"
    assert str(path) not in [file.path for file in psutil.Process().open_files()]
