import re
import time

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write
from tests.support.browser import MARKUP, panel
from tests.support.homes import append_trace
from tests.support.server import eventually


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


def test_a_chart_follows_its_trace_and_zooms(home, server, page):
    now = int(time.time())
    sample = {"rss_kb": 102_400, "heap_used_kb": 51_200, "mounted": 40}
    append_trace(home, "boot-7", [sample | {"t": t} for t in range(now - 3000, now)])
    page.goto(f"{server.url}/processes/boot-7")
    legend, canvas = page.locator(".legend li"), page.locator("canvas").first
    expect(legend).to_have_text(["RSS 100.0 MB", "Heap 50.0 MB", "Mounted rows 40"])
    drawn = canvas.evaluate("canvas => canvas.toDataURL()")
    append_trace(home, "boot-7", [sample | {"t": now, "rss_kb": 204_800}])
    expect(legend.first).to_have_text("RSS 200.0 MB")
    eventually(lambda: canvas.evaluate("canvas => canvas.toDataURL()") != drawn)

    box = page.locator(".u-over").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50, steps=5)
    with page.expect_response(re.compile("series.*since")) as zoomed:
        page.mouse.up()
    times = zoomed.value.json()["t"]
    assert (now - times[0], now - times[-1]) == pytest.approx((2250, 1500), abs=15)
    page.locator(".u-over").first.dblclick()
    expect(page).not_to_have_url(re.compile("from="))


def test_the_rss_total_is_that_of_hermess_running_processes(home, start, server, page):
    start("gateway")
    append_trace(home, "boot-7", [(int(time.time()) - age_s, 2**22) for age_s in (9, 8)])
    assert "boot-7" in server.column("memwatch", "id")
    page.goto(server.url)
    card = panel(page, "Live RSS")
    expect(card.locator(".legend li")).to_have_count(2)
    expect(card).to_contain_text("1 Hermes process")

    def total(path, title):
        page.goto(f"{server.url}/{path}")
        return panel(page, title).locator(".headline").text_content()

    # The gateway's RSS can move between two looks.
    eventually(lambda: total("", "Live RSS") == total("processes", "Running now"))
