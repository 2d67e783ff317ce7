import re
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write
from tests.support.browser import MARKUP, panel
from tests.support.homes import append_trace


def test_a_leak_needs_attention_and_one_step_does_not(home, db, server, page):
    now = int(time.time())
    ages = range(3600)
    append_trace(home, "leak-7", [(now - 3599 + age, 10**5 + 50 * age) for age in ages])
    append_trace(home, "step-8", [(now - 3599 + age, 10**5 << (age > 2700)) for age in ages])
    db.start_session("run", now - 600, "cron", title=MARKUP)
    page.goto(server.url)
    concern = panel(page, "Needs attention").get_by_role("listitem")
    expect(concern).to_have_text(re.compile("growing at 175.8 MB/h.*memory runs out in"))
    page.goto(f"{server.url}/processes/leak-7")
    expect(page.locator(".notice").first).to_contain_text("RSS rose steadily")
    expect(panel(page, "Events")).to_contain_text(MARKUP)
    box = page.locator(".u-over").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 5 / 6, box["y"] + 50)
    expect(page.locator(".legend > span").first).to_contain_text(f"Cron run: {MARKUP}")


def test_repeated_children_fold_into_one_row_and_dumps_are_listed(home, start, server, page):
    start("gateway", children=[["sh", "-c", "read line"]] * 3)
    write(home / "heapdumps/old.heapsnapshot", "{}")
    page.goto(f"{server.url}/processes")
    repeats = panel(page, "Running now").get_by_text(re.compile("Repeated .3"))
    expect(repeats).to_have_count(1)
    page.get_by_role("button", name="Show each copy").click()
    expect(repeats).to_have_count(3)
    expect(panel(page, "Heap dumps")).to_contain_text("old.heapsnapshot")


def test_chosen_traces_are_overlaid_and_stay_in_the_url(home, server, page):
    for name, start, more in (("a,b-1", 10**9, {}), ("c-2", 15 * 10**8, {"mounted": 5})):
        sample = {"rss_kb": 2048, "heap_used_kb": 9} | more
        append_trace(home, name, [sample | {"t": start + n} for n in range(900)])
    page.goto(f"{server.url}/processes")
    page.get_by_role("button", name="Compare").click()
    panel(page, "By TUI engine").get_by_role("button", name="Overlay").click()
    page.reload()
    legend = panel(page, "From their start").locator(".legend li")
    expect(legend).to_have_text([re.compile("Ink.*2.0 MB"), re.compile("OpenTUI.*2.0 MB")])
    page.get_by_label("Overlay a,b-1").click()
    expect(legend).to_have_count(1)


@pytest.mark.parametrize("width", [390, 1280])
def test_no_column_is_cut_off(home, server, page, width):
    sample = {"heap_used_kb": 9, "mounted": 300, "peak_mounted": 300}
    for pid, kb_per_s in ((1, 0), (2, 400)):
        rows = [sample | {"t": 10**9 + n, "rss_kb": 10**6 + kb_per_s * n} for n in range(900)]
        append_trace(home, f"boot-{pid}", rows)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server.url}/processes?view=compare")
    for title in ("By TUI engine", "All traces"):
        table = panel(page, title).locator(".table")
        expect(table).to_contain_text("OpenTUI")
        assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0


def test_the_benchmark_history_fills_live_and_says_what_differed(home, state_dir, server, page):
    page.goto(f"{server.url}/processes?view=benchmarks")
    expect(page.get_by_role("main")).to_contain_text("No runs yet")
    profile = [sys.executable, "-m", "hermes_watch", "profile", "--state-dir", state_dir]
    for word in ("one", MARKUP):
        subprocess.run([*profile, "--name", "say", "--", "echo", word], check=True)
    expect(page.get_by_role("main")).to_contain_text(f"was echo one, and is echo '{MARKUP}'")
    expect(panel(page, "say").locator("canvas")).to_be_visible()
