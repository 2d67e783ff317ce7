"""The config file has a default place, and a running server follows it."""

import os
import time
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from hermes_watch.app import create_app
from hermes_watch.errors import SettingsError
from hermes_watch.features.memwatch.sampler import Sampler
from hermes_watch.reloading import reloading
from hermes_watch.settings import default_config, load_settings
from tests.support.findings import fill_user_memory
from tests.support.receiver import SECRET
from tests.support.server import Api, eventually


def save(text):
    default_config().parent.mkdir(parents=True, exist_ok=True)
    default_config().write_text(text)


def test_no_test_sees_the_real_config(tmp_path_factory):
    assert default_config().is_relative_to(tmp_path_factory.getbasetemp())


def test_the_default_file_is_read_unless_another_is_named_or_the_home_is_invented():
    assert load_settings().port == 9330
    save("port = 1")
    assert default_config() == Path(os.environ["XDG_CONFIG_HOME"], "hermes-watch/config.toml")
    assert load_settings().port == 1
    assert load_settings(config=os.devnull).port == load_settings(demo=True).port == 9330
    assert reloading(load_settings(config=os.devnull)) == []
    save("prot = 1")
    with pytest.raises(SettingsError, match=f"{default_config()}: prot: no such setting"):
        load_settings()


@pytest.mark.slow
def test_a_server_follows_the_file_and_outlasts_a_bad_edit(
    home, db, state_dir, receivers, monkeypatch
):
    monkeypatch.setattr(Sampler, "sample", lambda _: None)
    monkeypatch.setenv("HERMES_WATCH_BUDGETS", '{"daily_usd": 7}')
    fill_user_memory(home)
    db.start_session("s", time.time() - 60, "cli", model="own", input_tokens=1_000_000)
    first, second = receivers
    app = create_app(load_settings(home=home, state_dir=state_dir))

    def config(*urls, top=""):
        prices = "[prices.own]\ninput = 2\noutput = 2\n[budgets]\ndaily_usd = 1"
        return f"{top}\n{prices}\n[alerts]\nopen_after_s = 0\nurls = {list(urls)}"

    def about_config():
        return {kind: f for kind, f in api.by("kind", "findings").items() if "config" in kind}

    with TestClient(app, base_url="http://127.0.0.1") as http:
        api = Api(http)
        assert api.get("costs")["overall"]["cost_usd"] is None
        save(config(first.url))
        eventually(lambda: first.messages)
        eventually(lambda: api.get("costs")["overall"]["cost_usd"] == 2)
        assert app.state.core.settings.budgets.daily_usd == 7

        save(config(first.url, top="port = "))
        assert "line 1" in eventually(about_config)["config_invalid"]["message"]
        eventually(lambda: "config.toml" in str(first.messages))
        assert api.get("costs")["overall"]["cost_usd"] == 2
        save(config(f"nothing://{SECRET}"))
        eventually(lambda: "alerts.urls" in str(about_config()))
        assert SECRET not in str(about_config())

        save(config(first.url, second.url, top='token = "a-long-token"'))
        eventually(lambda: "USER.md" in str(second.messages))
        # The settings apply before the findings about them are replaced.
        eventually(lambda: "config_invalid" not in about_config())
        [waiting] = about_config().values()
        assert (waiting["kind"], waiting["facts"]["settings"]) == (
            "config_needs_restart",
            ["token"],
        )
        assert sum("USER.md" in str(message) for message in first.messages) == 1

        default_config().unlink()
        eventually(lambda: not about_config())
        assert api.get("costs")["overall"]["cost_usd"] is None
