from playwright.sync_api import expect

from tests.support.browser import MARKUP, panel
from tests.support.machines import TOKEN, finding


def test_the_overview_adds_a_machine_as_text_and_says_when_it_is_gone(
    spent_a_dollar, serve, start_machine, page, tmp_path
):
    vps, config = start_machine(), tmp_path / "config.toml"
    vps.find(finding(message=MARKUP, link="javascript:alert(1)"))
    config.write_text(f'[machines.vps]\nurl = "{vps.url}"\ntoken = "{TOKEN}"')
    page.goto(serve("--config", config).url)
    attention, machines = panel(page, "Needs attention"), panel(page, "Machines")
    expect(attention.get_by_role("link", name=MARKUP)).to_have_attribute("href", f"{vps.url}/")
    expect(attention).not_to_contain_text("All clear")
    expect(machines.locator(".headline")).to_have_text("$3.00")
    expect(machines).to_contain_text("1 critical")
    expect(machines.get_by_role("link", name="Tidy the shed")).to_have_attribute(
        "href", f"{vps.url}/conversations/session-2.0?of=default"
    )

    vps.misbehave = lambda request: request.reply(401)
    expect(attention).to_contain_text("The machine vps refuses the token.")
    expect(machines.locator(".headline")).to_have_text("$3.00+")
    expect(machines).to_contain_text("The sum lacks some of the spend of vps.")
    expect(attention).not_to_contain_text(MARKUP)
