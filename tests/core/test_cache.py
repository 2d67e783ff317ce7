import asyncio
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from hermes_watch.core import cache
from hermes_watch.core.collector import Collector, no_sources
from hermes_watch.core.questions import one_question
from hermes_watch.core.sources import DatabaseSource, Source
from hermes_watch.core.topics import Topics
from hermes_watch.hermes.files import read_json
from tests.support.app import core_of
from tests.support.server import PATIENCE_S, eventually


@pytest.fixture
def file(home):
    (home / "file").write_text("old")
    return home / "file"


@pytest.fixture
def core(home, open_core):
    return open_core(home)


@pytest.fixture
def cached(core, file):
    def cached(read, **options):
        collector = Collector("topic", lambda _: [Source(file)], read, **options)
        return lambda: core.get(collector, core.home.default_profile).value

    return cached


def test_concurrent_requests_share_one_read(cached):
    reads, together = [], threading.Barrier(20)
    get = cached(reads.append)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: (together.wait(PATIENCE_S), get()), range(20)))
    assert len(reads) == 1


def test_a_write_during_a_read_is_not_lost(cached, file):
    def read(_):
        text = file.read_text()
        file.write_text("newer")
        return text

    get = cached(read)
    assert [get(), get()] == ["old", "newer"]


def test_one_question_reads_a_source_once_and_the_next_sees_its_change(cached, file):
    get = cached(lambda _: file.read_text())
    with one_question():
        assert get() == "old"
        file.write_text("newer")
        assert get() == "old"
    with one_question():
        assert get() == "newer"


def test_what_a_collector_borrows_is_as_new_as_its_own_sources(core, cached, file):
    profile = core.home.default_profile
    text = Collector(None, lambda _: [Source(file)], lambda _: file.read_text())
    get = cached(lambda reading: reading.result_of(text, profile).value)
    with one_question():
        assert core.get(text, profile).value == "old"
        file.write_text("newer")
        get()
    assert get() == "newer"


@pytest.mark.parametrize(("written_s_ago", "reads"), [(0, [1, 1, 2]), (3600, [1, 1, 1])])
def test_a_read_just_after_a_database_s_write_is_not_trusted_later(
    core, file, monkeypatch, written_s_ago, reads
):
    monkeypatch.setattr(cache, "COMMIT_LANDS_WITHIN_S", 600)
    os.utime(file, (0, time.time() - written_s_ago))
    numbers, profile = count(1), core.home.default_profile
    collector = Collector(None, lambda _: [DatabaseSource(file)], lambda _: next(numbers))
    with one_question():
        found = [core.get(collector, profile).value for _ in range(2)]
    assert [*found, core.get(collector, profile).value] == reads


def test_an_answer_that_depends_on_the_clock_expires(cached):
    get = cached(lambda _: object(), max_age_s=0)
    with one_question():
        assert get() is not get()


def counting_to(steps, file):
    """A collector that needs this many runs."""

    def read(reading):
        done = (reading.previous or 0) + bool(reading.has_time())
        if done < steps:
            reading.unfinished(file, done / steps, "Is being counted.")
        return done

    return Collector(None, lambda _: [Source(file)], read)


def test_a_collector_follows_those_that_it_uses_and_has_their_problems(core, file):
    inner = Collector(None, lambda _: [Source(file)], lambda r: r.load(file, read_json))
    outer = Collector(None, no_sources, lambda reading: [reading.use(inner)], uses=[inner])
    assert [problem.kind for problem in core.gather(outer, None).problems] == ["corrupt"]
    file.write_text("12")
    found = core.gather(outer, None)
    assert (found.values, found.problems) == ([[12]], [])


def test_a_small_scan_is_waited_for(api, file):
    assert core_of(api).gather(counting_to(5, file), None).values == [5]


def test_a_large_scan_marks_every_result_that_rests_on_it_until_it_ends(api, file, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_BYTES", 0)
    core, inner = core_of(api), counting_to(5, file)
    outer = Collector(None, no_sources, lambda reading: reading.use(inner), uses=[inner])
    [first] = core.gather(outer, None).profiles
    assert (first.value, first.is_partial, first.progress) == (0, True, 0)
    eventually(lambda: core.cache.peek(inner, first.profile).result.value == 5)
    [last] = core.gather(outer, None).profiles
    assert (last.value, last.is_partial, last.progress) == (5, False, 1)


def test_a_command_waits_for_a_large_scan(core, file, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_BYTES", 0)
    assert core.gather(counting_to(5, file), None).values == [5]


def test_a_client_that_falls_behind_gets_every_topic_once_and_delays_nobody():
    async def scenario():
        topics = Topics(set())
        with topics.subscribe() as quick, topics.subscribe() as slow:
            for topic in ("memory", "cron", "memory"):
                topics.announce({topic})
                assert await quick.next() == [topic]
            assert await slow.next() == ["cron", "memory"]

    asyncio.run(scenario())
