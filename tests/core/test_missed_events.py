"""A mount that accepts watches and then gives no events, as network file systems do."""

from hermes_watch.core import watcher
from hermes_watch.core.file_events import FolderEvents
from hermes_watch.demo.files import write_memory
from tests.support.server import eventually


def test_changes_that_only_the_timer_finds_are_noticed_and_named(
    home, open_api, monkeypatch, caplog
):
    wait = FolderEvents.wait
    monkeypatch.setattr(FolderEvents, "wait", lambda *arguments: wait(*arguments) and set())
    monkeypatch.setattr(watcher, "COMPARE_AT_LEAST_EVERY_S", 0.05)
    write_memory(home, "MEMORY.md", ["First."])
    api, entries = open_api(home), []

    def is_noticed():
        entries.append(f"Entry {len(entries)}")
        write_memory(home, "MEMORY.md", entries)
        return api.get("status")["event_trouble"] == "silent"

    assert api.get("status")["event_trouble"] is None
    eventually(is_noticed)
    assert caplog.text.count("changes without file events") == 1
