"""macOS and Windows, simulated on Linux by what their documents and bug reports say of them."""

import ctypes
import os
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from hermes_watch.core import watcher
from hermes_watch.core.file_events import FolderEvents
from hermes_watch.core.tail import Tail
from hermes_watch.hermes import shared_open
from hermes_watch.hermes.files import read_text
from hermes_watch.hermes.home import Home
from hermes_watch.hermes.processes import records
from hermes_watch.hermes.secret_values import secrets_in_env
from hermes_watch.hermes.traces import trace_folder
from tests.support.app import core_of
from tests.support.gateway import GONE, beat, write_state
from tests.support.server import eventually


def test_writes_to_files_that_stay_open_are_announced_without_events(
    home, db, open_api, monkeypatch
):
    monkeypatch.setattr(watcher, "POLLS_OPEN_FILES", True)
    monkeypatch.setattr(FolderEvents, "wait", lambda _, timeout_s, __: time.sleep(0.02) or set())
    monkeypatch.setattr(watcher.Watcher, "_compare_stamps", lambda *_: None)
    monkeypatch.setattr(watcher.Watcher, "_recheck", lambda _: None)
    db.start_session("first", time.time(), "cli")
    traces = trace_folder(Home(home).default_profile)
    for folder in home / "logs", traces:
        folder.mkdir()
    with (
        (home / "logs/agent.log").open("a", buffering=1) as log,
        (traces / "trace.jsonl").open("a", buffering=1) as trace,
    ):
        api, heard = open_api(home), set()
        core_of(api).topics.listen(heard.update)
        writes = {
            "logs": lambda: log.write("2026-01-01 00:00:00,000 ERROR agent: Boom\n"),
            "memwatch": lambda: trace.write('{"t": 1781514870, "rss_kb": 1}\n'),
            "sessions": lambda: db.start_session("second", time.time(), "cli"),
        }
        for topic, write in writes.items():
            heard.clear()
            write()
            eventually(lambda topic=topic: topic in heard)


@pytest.mark.parametrize(("drift_s", "is_down"), [(1, False), (-1.9, False), (5, True)])
def test_a_start_time_that_drifts_is_the_same_gateway(home, api, monkeypatch, drift_s, is_down):
    monkeypatch.setattr(records, "sys", SimpleNamespace(platform="darwin"))
    began = psutil.Process().create_time()
    write_state(home, GONE | {"start_time": round(began * 100)})
    assert "gateway_down" not in api.column("findings", "kind")
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: began + drift_s)
    beat(home, 5)
    assert ("gateway_down" in api.column("findings", "kind")) == is_down


def test_on_windows_every_reader_lets_hermes_rename_and_delete(home, monkeypatch):
    shares = {}

    def create_file(path, access, share, security, disposition, flags, template):
        assert (access, disposition) == (0x80000000, 3)
        shares[os.path.basename(path)] = share
        return os.open(path, os.O_RDONLY) if os.path.exists(path) else ctypes.c_void_p(-1).value

    windows = {
        "WinDLL": lambda *_, **__: SimpleNamespace(CreateFileW=create_file),
        "get_last_error": lambda: 2,
        "WinError": lambda code: OSError(code, "No such file"),
    }
    for name, stand_in in windows.items():
        monkeypatch.setattr(ctypes, name, stand_in, raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(open_osfhandle=lambda h, _: h))
    monkeypatch.setattr(os, "O_NOINHERIT", 0x80, raising=False)
    monkeypatch.setattr(shared_open, "sys", SimpleNamespace(platform="win32"))
    names = "记忆.md", ".env", "agent.log"
    for name in names:
        (home / name).write_bytes(b"API_KEY=k3y-9f8e7d6c5b\r\n")
    assert read_text(home / names[0]) == "API_KEY=k3y-9f8e7d6c5b\n"
    assert secrets_in_env(home / ".env") == {"k3y-9f8e7d6c5b"}
    with Tail(home / "agent.log", is_log=True).open() as [file]:
        assert file.read(0, 7) == b"API_KEY"
    assert shares == dict.fromkeys(names, 0b111)
    with pytest.raises(FileNotFoundError):
        shared_open.read_shared(home / "gone")
