import subprocess
import sys
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.trace_shapes import SHAPES
from benchmarks.verdicts import score
from hermes_watch.demo.files import write
from hermes_watch.features.memwatch.trace import Trace
from hermes_watch.features.memwatch.verdict import LEAKS, judge
from hermes_watch.hermes.processes.headroom import Headroom, headroom
from hermes_watch.hermes.traces import Sample
from tests.support import allocator
from tests.support.homes import append_trace
from tests.support.server import read_line

T = 1_781_514_840
HOUR_S = 3600


def judged(home, api, ages, rss_mb, heap_mb=None, start=T):
    lines = [{"t": start + age, "rss_kb": round(rss_mb(age) * 1024)} for age in ages]
    for age, line in zip(ages, lines, strict=True):
        if heap_mb and heap_mb(age):
            line["heap_used_kb"] = round(heap_mb(age) * 1024)
    append_trace(home, "boot-7", lines)
    return api.get("memwatch/boot-7")


@pytest.mark.slow
def test_generated_shapes_get_their_verdict():
    counts = [score(shape, range(5000, 5008)) for shape in SHAPES]
    assert sum(c["verdict"] for c in counts) >= 0.95 * sum(c["traces"] for c in counts)


@pytest.mark.parametrize(
    ("heap_mb", "verdict"),
    [
        (None, "leak"),
        (lambda age: 40 + age % 90 / 3, "native_leak"),
        (lambda age: 40 + 8 * age / HOUR_S, "heap_leak"),
        (lambda age: age % 70 and 40 + 8 * age / HOUR_S, "heap_leak"),
    ],
    ids=["no heap", "flat heap", "rising heap", "heap missing from some lines"],
)
def test_a_slow_leak_under_garbage_is_found_with_its_rate(home, api, heap_mb, verdict):
    ages = range(0, 6 * HOUR_S, 5)
    trace = judged(home, api, ages, lambda age: 200 + 8 * age / HOUR_S + age % 90 / 3, heap_mb)
    low, high = trace["growth_interval_mb_per_hour"]
    assert (trace["verdict"], trace["flags"]) == (verdict, [])
    assert 7 < low <= 8 <= high < 9
    assert (trace["runs_out_in_s"], trace["plateau_kb"]) == (None, None)


def test_one_step_raises_the_classic_flag_but_is_stable(home, api):
    trace = judged(home, api, range(HOUR_S), lambda age: 200 + 80 * (age > 2700))
    assert (trace["verdict"], trace["flags"]) == ("stable", ["SLOPE"])
    assert trace["verdict_reason"] == "RSS stepped up once, by 80 MB, and then held."
    assert trace["growth_mb_per_hour"] == 0


def test_a_late_spike_does_not_hide_a_leak(home, api):
    trace = judged(home, api, range(HOUR_S), lambda age: 200 + age / 60 + 90 * (2950 < age < 3400))
    assert trace["verdict"] == "leak"
    assert trace["growth_mb_per_hour"] == pytest.approx(60, rel=0.1)


def test_a_leak_of_some_hours_shows_after_many_quiet_days(home, api):
    ages, began = range(0, 240 * HOUR_S, 60), 234 * HOUR_S
    trace = judged(home, api, ages, lambda age: 1300 + 1700 * max(age - began, 0) / HOUR_S)
    assert trace["verdict"] == "leak"
    assert trace["growth_mb_per_hour"] == pytest.approx(1700, rel=0.1)


@pytest.mark.parametrize(
    ("ages", "verdict"),
    [
        (range(600), "too_short"),
        (range(601), "leak"),
        (range(0, 5000, 1000), "too_short"),
        ([*range(200), *range(9000, 9200)], "too_short"),
    ],
)
def test_ten_minutes_of_samples_are_needed(home, api, ages, verdict):
    assert judged(home, api, ages, lambda age: 100 + age / 10)["verdict"] == verdict


def test_a_live_leak_says_how_long_the_memory_lasts(home, api):
    start = int(time.time()) - HOUR_S
    trace = judged(home, api, range(HOUR_S), lambda age: 100 + age / 10, start=start)
    hours = psutil.virtual_memory().available / 2**20 / 360
    assert trace["runs_out_of"] == "machine"
    assert trace["runs_out_in_s"] == pytest.approx(hours * HOUR_S, rel=0.3)


def test_a_verdict_follows_a_growing_trace(home, api):
    assert judged(home, api, range(2000), lambda _: 100)["verdict"] == "stable"
    assert judged(home, api, range(2000, 6000), lambda age: age / 20)["verdict"] == "leak"


@pytest.mark.parametrize(
    ("membership", "folder", "names"),
    [
        ("0::/pod/app", "pod", ("memory.max", "memory.current", "inactive_file")),
        (
            "5:cpu:/\n4:memory:/docker/hidden",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_a_container_limit_counts_without_the_cache(tmp_path, membership, folder, names):
    groups, (limit, usage, cache) = tmp_path / "sys/fs/cgroup", names
    write(tmp_path / "proc/7/cgroup", membership)
    write(groups / "pod/app/memory.max", "max\n")
    write(groups / folder / limit, f"{50 * 2**20}\n")
    write(groups / folder / usage, f"{45 * 2**20}\n")
    write(groups / folder / "memory.stat", f"anon 1\n{cache} {3 * 2**20}\n")
    assert headroom(7, tmp_path) == Headroom(8, "container")
    assert headroom(8, tmp_path).limit == "machine"


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "verdict"), allocator.VERDICTS.items())
def test_real_processes_on_a_clock_of_ten_seconds_a_turn(home, api, shape, verdict):
    command, samples = [sys.executable, allocator.__file__, shape], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as p:
        for turn in range(allocator.TURNS):
            p.stdin.write(b"\n")
            read_line(p)
            samples.append((T + 10 * turn, psutil.Process(p.pid).memory_info().rss // 1024))
    append_trace(home, "boot-7", samples)
    assert api.column("memwatch", "verdict") == [verdict]


waits = st.sampled_from([0, 0, 0.001, 1, 60, 10**5])
sizes = st.sampled_from([0, 1, 10**4, 10**5, 2**31 - 1])


@pytest.mark.slow
@given(st.lists(st.tuples(waits, sizes, st.none() | sizes, st.integers(1, 40)), min_size=1))
def test_any_trace_gets_a_verdict_whose_rate_lies_in_its_interval(stretches):
    trace, t = Trace(), T
    for wait, rss_kb, heap_kb, count in stretches:
        trace.extend([Sample(t := t + wait, rss_kb, heap_kb) for _ in range(count)])
    judgement = judge(trace)
    assert (judgement.rate is None) == (judgement.verdict == "too_short")
    if rate := judgement.rate:
        assert 0 <= rate.low <= rate.mb_per_hour <= rate.high
        assert rate.mb_per_hour > 0 or judgement.verdict not in LEAKS
