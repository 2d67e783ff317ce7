"""What ties a process's growth to its cause: its own turns, its threads and its descriptors."""

import time
from datetime import UTC, datetime

from hermes_watch.features.memwatch.store import Counts, TraceStore
from hermes_watch.hermes.processes.records import TraceLabel
from tests.support.turns import Chat


def traced(state_dir, pid, role, started_at, rss_kb=lambda _: 1000):
    writer = TraceStore(state_dir).writer(TraceLabel(pid, 1, started_at, role, "default", "hermes"))
    for t in range(int(started_at), int(time.time()), 5):
        writer.append(t, rss_kb(t))
    return writer.path.stem


def turn(home, db, session, ago_s, source, pid=None):
    chat = Chat(home, db, session, ago_s, source)
    chat.has_plugin, chat.pid = bool(pid), pid
    chat.ask(f"{source} {ago_s}")
    chat.answer(20)


def test_a_process_has_its_own_turns_with_what_each_added(home, state_dir, db, open_api):
    now = time.time()
    gateway = traced(state_dir, 10, "gateway", now - 900, lambda t: 1000 + 5000 * (t > now - 480))
    older, newer = traced(state_dir, 11, "cli", now - 900), traced(state_dir, 12, "cli", now - 600)
    turn(home, db, "before", 2000, "telegram")
    turn(home, db, "alone", 800, "cli")
    turn(home, db, f"{datetime.fromtimestamp(now - 595, UTC):%Y%m%d_%H%M%S}_a", 590, "cli")
    turn(home, db, "heavy", 500, "telegram")
    turn(home, db, "either", 400, "cli")
    turn(home, db, "told", 300, "cli", pid=11)
    turn(home, db, "light", 200, "cron")
    api = open_api(home)
    pages = [api.get(f"memwatch/{each}/turns") for each in (gateway, older, newer)]
    assert [([t["prompt"] for t in page["items"]], page["unsure"]) for page in pages] == [
        (["cron 200", "telegram 500"], 0),
        (["cli 300", "cli 800"], 1),
        (["cli 590"], 1),
    ]
    assert [each["growth_kb"] for each in pages[0]["items"]] == [0, 5000]
    assert api.column(f"memwatch/{gateway}/turns", "prompt", since=now - 300) == ["cron 200"]


def test_a_trace_from_before_the_counts_goes_on_with_them(home, state_dir, open_api):
    writer = TraceStore(state_dir).writer(TraceLabel(10, 1, 600, "gateway", "default", "hermes"))
    writer.path.write_text('{"t":600,"rss_kb":1}\n{"t":601,"rss_kb":1}\n')
    api, route = open_api(home), f"memwatch/{writer.path.stem}/series"
    assert api.get(route)["threads"] == [None, None]
    for t, descriptors in (602, None), (603, 9), (604, 9), (605, 9), (606, 12), (660, 12):
        writer.append(t, 1, Counts(4, descriptors))
        series = api.get(route)
    assert series["threads"] == [None, None, *[4] * 6]
    assert series["descriptors"] == [None, None, None, 9, 9, 9, 12, 12]
    assert writer.path.read_text().count("threads") == 4
