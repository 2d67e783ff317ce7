import pytest
from playwright.sync_api import expect

from tests.support.browser import AXE, MARKUP, SERIOUS, go
from tests.support.gateway import ALIVE, write_state
from tests.support.homes import job, write_jobs


@pytest.fixture
def signed_in(home, program, serve, page):
    write_state(home, ALIVE)
    write_jobs(home / "profiles/work", job(MARKUP, id="a", last_status="error"))
    server = serve("--allow-actions", "--token", "t", "--base-path", "/watch")
    page.request.post(f"{server.url}/cron", form={"token": "t"})
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{server.url}/")


def test_a_finding_is_mended_from_a_phone(signed_in, page, home, program):
    dialog, pause = page.get_by_role("dialog"), page.get_by_role("button", name="Pause").first
    pause.click()
    expect(dialog).to_contain_text(f"Pause the job “{MARKUP}”?In the profile work.")
    page.evaluate(AXE.read_text())
    assert page.evaluate(SERIOUS) == []
    page.keyboard.press("Enter")
    expect(dialog).to_be_hidden()

    program.does("wait_for('go'); print('Paused job: <b>a</b>')")
    pause.click()
    dialog.get_by_role("button", name="Pause").dblclick()
    expect(dialog).to_contain_text("Under way")
    write_jobs(home / "profiles/work", job("Tides", id="a", enabled=False))
    expect(page.get_by_role("button", name="Run now")).to_have_count(0)
    program.release()
    expect(dialog.locator("pre")).to_have_text("$ hermes -p work cron pause a Paused job: <b>a</b>")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    dialog.get_by_role("button", name="Close").click()
    go(page, "cron/a?of=work")
    expect(page.locator(".action-buttons")).to_have_text("Resume")

    page.evaluate("localStorage.setItem('hermes-watch.language', 'zh')")
    go(page, "system")
    page.reload()
    program.does("sys.exit('No.')")
    page.get_by_role("button", name="重启网关").click()
    dialog.get_by_role("button", name="重启网关").click()
    expect(dialog).to_contain_text("已请求 Hermes 重启网关，但失败了。")
    go(page, "activity/timeline")
    expect(page.get_by_role("main")).to_contain_text("已按请求暂停任务")
    assert program.calls() == [["-p", "work", "cron", "pause", "a"], ["gateway", "restart"]]
