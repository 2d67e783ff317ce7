import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_watch.collectors.base import Collector
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.home import Home
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.cache import Cache
from hermes_watch.store.traces import TraceStore
from tests.support.server import PATIENCE_S


@pytest.fixture
def file(home):
    (home / "file").write_text("old")
    return home / "file"


@pytest.fixture
def cached(home, state_dir, file):
    cache = Cache(Home(home), TraceStore(state_dir))

    def cached(read, **options):
        collector = Collector("topic", lambda _: [Source(file)], read, **options)
        return lambda: cache.get(collector, cache.home.default_profile).value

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


def test_an_answer_that_depends_on_the_clock_expires(cached):
    get = cached(lambda _: object(), max_age_s=0)
    assert get() is not get()


def test_a_client_that_falls_behind_gets_every_topic_once_and_delays_nobody():
    async def scenario():
        broadcast = Broadcast()
        with broadcast.subscribe() as quick, broadcast.subscribe() as slow:
            for topic in ("memory", "cron", "memory"):
                broadcast.announce({topic})
                assert await quick.next() == [topic]
            assert await slow.next() == ["cron", "memory"]

    asyncio.run(scenario())
