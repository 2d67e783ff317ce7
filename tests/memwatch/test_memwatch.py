import math
import os
import random
import time
from statistics import linear_regression

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.features.memwatch import collector as memwatch
from hermes_watch.features.memwatch import trace_file
from hermes_watch.features.memwatch.column import Column
from hermes_watch.features.memwatch.saved_trace import TraceCache
from hermes_watch.features.memwatch.series import MIN_POINTS, downsample
from hermes_watch.features.memwatch.trace import Trace
from hermes_watch.features.memwatch.trace_file import CATCH_UP_S, TAIL_SAMPLES, TraceFile
from hermes_watch.hermes.traces import Sample, parse_samples
from tests.support.app import run_app
from tests.support.homes import append_trace

ID = "2026-06-15T0914-4242"
T = 1_781_514_840


def test_the_fleet_figures(home, api):
    append_trace(home, ID, [(T, 9000), (T + 60, 50_000), (T + 1800, 10_240), (T + 3600, 20_480)])
    [trace] = api.items("memwatch")
    expected = {
        "id": ID, "pid": 4242, "origin": "hermes", "profile": "default", "live": False,
        "samples": 4, "duration_s": 3600, "base_kb": 9000, "peak_kb": 50_000, "last_kb": 20_480,
        "slope_mb_per_hour": 20, "flags": [],
    }  # fmt: skip
    assert {field: trace[field] for field in expected} == expected
    assert api.get(f"memwatch/{ID}") == trace


@pytest.mark.parametrize(
    ("duration_s", "last_kb", "peak_mounted", "flags"),
    [
        (600, 450 * 1024, 200, []),
        (601, 450 * 1024, 200, ["SLOPE"]),
        (600, 450 * 1024 + 1, 200, ["PEAK"]),
        (600, 450 * 1024, 201, ["MOUNTED"]),
    ],
)
def test_each_flag_is_raised_just_past_its_limit(
    home, api, duration_s, last_kb, peak_mounted, flags
):
    last = {"t": T + duration_s, "rss_kb": last_kb, "peak_mounted": peak_mounted}
    append_trace(home, ID, [(T, 1000), (T + 1, 1000), last])
    assert api.column("memwatch", "flags") == [flags]


def test_a_trace_is_live_by_its_last_sample_and_needs_two(home, api):
    now = int(time.time())
    append_trace(home, "a-1", [(now - 50, 1), (now - 40, 1)])
    append_trace(home, "b-2", [(now - 99, 1), (now, 1)])
    append_trace(home, "c-3", [(now, 1)])
    assert [(t["id"], t["live"]) for t in api.items("memwatch")] == [("b-2", True), ("a-1", False)]
    assert api.column("memwatch", "id", live=True) == ["b-2"]


def test_a_finished_trace_from_a_clock_that_was_ahead_is_not_live(home, api):
    path = append_trace(home, ID, [(time.time() + 86_400 + n, 1) for n in range(2)])
    os.utime(path, (T, T))
    assert api.column("memwatch", "live") == [False]


def test_a_torn_line_waits_for_its_end_and_a_bad_one_is_counted(home, api):
    path = append_trace(home, ID, [(T, 1), {"t": "soon"}, (T + 1, 2)])
    with path.open("ab", buffering=0) as file:
        file.write(b'{"t":%d,"rss_kb":3' % (T + 2))
        assert api.column("memwatch", "last_kb") == [2]
        file.write(b"00}\n")
    [trace] = api.items("memwatch")
    assert (trace["samples"], trace["last_kb"], trace["skipped_lines"]) == (3, 300, 1)


def test_a_rewritten_file_is_read_from_its_start(home, api):
    path = append_trace(home, ID, [(int(time.time()) + n, 900) for n in range(3)])
    assert api.column("memwatch", "peak_kb") == [900]
    path.write_text("")
    append_trace(home, ID, [(T + n, 100) for n in range(9)])
    [trace] = api.items("memwatch")
    assert (trace["samples"], trace["peak_kb"]) == (9, 100)


def test_a_series_has_nulls_for_what_was_not_measured_and_names_its_gaps(home, api):
    append_trace(home, ID, [{"t": T + n, "rss_kb": n, "heap_used_kb": 7} for n in (0, 1, 2, 900)])
    assert api.get(f"memwatch/{ID}/series", since=T + 1) == {
        "t": [T + 1, T + 2, T + 900],
        "rss_kb": [1, 2, 900],
        "heap_used_kb": [7, 7, 7],
        "external_kb": [None] * 3,
        "mounted": [None] * 3,
        "threads": [None] * 3,
        "descriptors": [None] * 3,
        "gaps": [[T + 2, T + 900]],
        "samples": 3,
    }


sizes = st.integers(0, 2**31 - 1)


@given(st.lists(st.tuples(st.integers(-3, 20), sizes, sizes), min_size=1), st.integers(0, 40))
def test_downsampling_keeps_the_peak_however_the_clock_moves(steps, extra_points):
    trace, t = Trace(), T
    trace.extend([Sample(t := t + step, rss, heap) for step, rss, heap in steps])
    series = downsample(trace, 0, math.inf, MIN_POINTS + extra_points)
    assert len(series.t) <= MIN_POINTS + extra_points
    assert series.t == sorted(set(series.t))
    assert max(series.rss_kb) == max(trace.rss.values)


def test_downsampling_keeps_a_one_second_spike_of_each_column(home, api):
    samples = [{"t": T + n, "rss_kb": 500, "heap_used_kb": 100} for n in range(20_000)]
    samples[7001]["rss_kb"], samples[9002]["rss_kb"], samples[13_003]["heap_used_kb"] = 9000, 5, 400
    append_trace(home, ID, samples)
    series = api.get(f"memwatch/{ID}/series", points=50)
    assert (series["t"][0], series["t"][-1]) == (T, T + 19_999)
    assert series["t"][series["rss_kb"].index(9000)] == T + 7001
    assert (min(series["rss_kb"]), max(series["heap_used_kb"])) == (5, 400)


@given(st.lists(st.lists(sizes, min_size=1, max_size=9), min_size=3))
def test_the_running_slope_equals_a_fit_over_the_second_half(batches):
    trace = Trace()
    for batch in batches:
        trace.extend([Sample(T + len(trace) + n, rss) for n, rss in enumerate(batch)])
    half = len(trace) // 2
    kb_per_s = linear_regression(range(len(trace) - half), trace.rss.values[half:]).slope
    assert trace.figures().slope_mb_per_hour == pytest.approx(kb_per_s * 3600 / 1024, abs=1e-3)


@pytest.mark.parametrize(
    ("offsets", "kept"),
    [
        ([0, 1, 2, 3, 1, 2, 3, 4], [0, 1, 2, 3, 3, 4]),
        ([0, 1, -T, 2], [0, 1, 2]),
        ([0, 1, 10**8, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5]),
        ([10**8, 0, 1, 2, 3], [0, 1, 2, 3]),
    ],
    ids=["steps back", "one in 1970", "one far ahead", "starts far ahead"],
)
def test_samples_from_a_wrong_clock_are_skipped_and_counted(home, api, offsets, kept):
    append_trace(home, ID, [(T + offset, 1024 * (offset % 100)) for offset in offsets])
    [trace] = api.items("memwatch")
    assert (trace["samples"], trace["duration_s"]) == (len(kept), kept[-1])
    assert trace["skipped_lines"] == trace["out_of_order_lines"] == len(offsets) - len(kept)
    assert trace["slope_mb_per_hour"] == 3600


def test_junk_incomplete_and_finally_torn_lines_are_counted(home, api):
    path = append_trace(home, ID, [(T, 1), {"t": T + 1}, {"rss_kb": 5}, (T + 2, 2)])
    path.write_bytes(b"\xff junk\n" + path.read_bytes() + b'{"t":17')
    [trace] = api.items("memwatch")
    assert (trace["samples"], trace["skipped_lines"]) == (2, 4)


@pytest.mark.slow
@given(st.lists(st.lists(st.tuples(st.integers(-30, 20), sizes), max_size=30)))
def test_the_figures_do_not_depend_on_how_the_samples_arrive(batches):
    piecewise, whole, t = Trace(), Trace(), T
    batches = [[Sample(t := t + step, rss) for step, rss in batch] for batch in batches]
    for batch in batches:
        piecewise.extend(batch)
    whole.extend([sample for batch in batches for sample in batch])
    assert (piecewise.figures(), piecewise.totals) == (whole.figures(), whole.totals)
    assert len(whole) + whole.totals.out_of_order == sum(map(len, batches))


@pytest.mark.parametrize("size", [1, 8, 24, 64, 512, 4096, 8192])
def test_block_extremes_equal_those_of_the_values(size):
    rng, column = random.Random(size), Column()
    while len(column.values) < 20_000:
        start = max(len(column.values) - rng.randrange(50), 0)
        column.write(start, [rng.randrange(10**6) for _ in range(rng.randrange(900))])
    for start in range(0, len(column.values), size):
        values = column.values[start : start + size]
        stretch = start, start + len(values)
        found = [column.values[at] for at in column.places_of_extremes(*stretch)]
        assert found == [column.lowest(*stretch), column.highest(*stretch)]
        assert found == [min(values), max(values)]


def test_a_finished_trace_is_parsed_once_even_across_restarts(
    home, state_dir, open_api, monkeypatch
):
    path = append_trace(home, ID, [(T + n, 1000 + n) for n in range(3000)])
    parsed = []

    def parse(lines):
        # The sampler's own traces have no spaces.
        parsed.extend([lines] if b" " in lines else [])
        return parse_samples(lines)

    monkeypatch.setattr(trace_file, "parse_samples", parse)
    answers = []
    for _ in range(2):
        with run_app(home, state_dir) as api:
            answers.append((api.items("memwatch"), api.get(f"memwatch/{ID}/series", points=50)))
    assert answers[0] == answers[1]
    append_trace(home, ID, [(T + 3000, 9000)])
    assert open_api(home).column("memwatch", "peak_kb") == [9000]
    assert b"".join(parsed) == path.read_bytes()


@pytest.mark.parametrize(
    "view", [(0, math.inf, 50), (T + 777, T + 9001, 300), (T + 90, T + 120, 2000), (0, 1, 50)]
)
def test_a_finished_trace_is_charted_from_its_saved_copy_alone(home, tmp_path, view):
    rng = random.Random(1)
    samples = [
        {"t": T + n + 500 * (n > 3000), "rss_kb": rng.randrange(1, 10**6)}
        | ({"heap_used_kb": rng.randrange(10**5), "mounted": n % 7} if 100 < n < 9000 else {})
        for n in range(10_000)
    ]
    file = TraceFile(append_trace(home, ID, samples), TraceCache(tmp_path / "parsed"))
    file.refresh()
    from_memory = file.series(*view)
    file.release_samples()
    assert (file.series(*view), file.samples_held) == (from_memory, 0)
    append_trace(home, ID, [(T + 20_000, 2 * 10**6)])
    assert file.series(0, math.inf, 50).rss_kb[-1] == 2 * 10**6


def test_a_trace_that_cannot_be_saved_is_still_charted(home, tmp_path):
    (tmp_path / "parsed").write_text("not a folder")
    file = TraceFile(append_trace(home, ID, [(T, 1), (T + 1, 2)]), TraceCache(tmp_path / "parsed"))
    file.refresh()
    file.release_samples()
    assert file.series(0, math.inf, 50).rss_kb == [1, 2]


@pytest.fixture
def cut_trace(home, api, monkeypatch):
    """A live trace that is past the budget for samples. Returns its next time, and its file."""
    monkeypatch.setattr(memwatch, "MAX_LIVE_SAMPLES", 0)
    now = int(time.time())
    append_trace(home, ID, [(now - 5000 + n, 9000 if n == 7 else 1000) for n in range(5000)])
    [trace] = api.http.app.state.core.gather(memwatch.MEMWATCH, None).values[0].traces
    assert trace.file.samples_held == TAIL_SAMPLES
    return now, trace.file


def test_a_long_live_trace_is_followed_and_charted_from_its_tail(home, api, cut_trace):
    now, file = cut_trace
    append_trace(home, ID, [(now, 2000), {"t": now}])
    trace = api.get(f"memwatch/{ID}")
    figures = [trace[name] for name in ("samples", "peak_kb", "last_kb", "skipped_lines")]
    assert figures == [5001, 9000, 2000, 1]
    assert api.get(f"memwatch/{ID}/series", since=now - 600)["rss_kb"] == [1000] * 600 + [2000]
    assert file.samples_held == TAIL_SAMPLES + 1
    whole = api.get(f"memwatch/{ID}/series")
    assert (whole["samples"], max(whole["rss_kb"])) == (5001, 9000)


@pytest.mark.parametrize("ages", [range(2 * CATCH_UP_S), [0, -3, 1]], ids=["due", "steps back"])
def test_a_long_live_trace_catches_up_with_a_fresh_reading(home, api, cut_trace, tmp_path, ages):
    now, file = cut_trace
    path = append_trace(home, ID, [(now + age, 2000 + 500 * age) for age in ages])
    api.get(f"memwatch/{ID}")
    fresh = TraceFile(path, TraceCache(tmp_path / "fresh"))
    fresh.refresh()
    assert (file.stats, file.samples_held) == (fresh.stats, TAIL_SAMPLES)


@pytest.mark.parametrize("kept_bytes", [0, 40, 2000])
def test_a_damaged_parsed_copy_is_made_again(home, state_dir, open_api, kept_bytes):
    append_trace(home, ID, [(T + n, 1000 + n) for n in range(3000)])
    series = open_api(home).get(f"memwatch/{ID}/series")
    [copy] = (state_dir / "parsed").iterdir()
    os.truncate(copy, kept_bytes)
    assert open_api(home).get(f"memwatch/{ID}/series") == series


def test_a_parsed_copy_follows_its_trace(home, state_dir, open_api):
    path = append_trace(home, ID, [(T, 1), (T + 1, 2)])
    assert open_api(home).column("memwatch", "peak_kb") == [2]
    path.write_text("")
    append_trace(home, ID, [(T, 7), (T + 1, 5), (T + 2, 5)])
    assert open_api(home).column("memwatch", "peak_kb") == [7]
    path.unlink()
    assert open_api(home).items("memwatch") == list((state_dir / "parsed").iterdir()) == []


def test_a_trace_saved_by_a_windows_editor_loses_no_sample(home, server):
    folder = home / "logs/memwatch"
    folder.mkdir(parents=True, exist_ok=True)
    lines = '{"t":100,"rss_kb":5}\r\n{"t":101,"rss_kb":6}\r\n{"t":102,"rss_kb":7}'
    (folder / "boot-7.jsonl").write_bytes(lines.encode("utf-8-sig"))
    trace = server.get("memwatch/boot-7")
    assert (trace["samples"], trace["base_kb"], trace["skipped_lines"]) == (3, 5, 0)
