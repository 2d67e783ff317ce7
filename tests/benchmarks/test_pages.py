import subprocess
import sys

from playwright.sync_api import expect

from tests.support.browser import MARKUP, panel


def test_the_benchmark_history_fills_live_and_says_what_differed(home, state_dir, server, page):
    page.goto(f"{server.url}/processes?view=benchmarks")
    expect(page.get_by_role("main")).to_contain_text("No runs yet")
    profile = [sys.executable, "-m", "hermes_watch", "profile", "--state-dir", state_dir]
    for word in ("one", MARKUP):
        subprocess.run([*profile, "--name", "say", "--", "echo", word], check=True)
    expect(page.get_by_role("main")).to_contain_text(f"was echo one, and is echo '{MARKUP}'")
    expect(panel(page, "say").locator("canvas")).to_be_visible()
