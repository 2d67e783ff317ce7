"""Hermes's own chats as alert channels. Each service's API is a stand-in on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from hermes_watch.alerts import discord_bot
from hermes_watch.alerts.channels import Channel, Notice
from hermes_watch.hermes.home import Home
from hermes_watch.setup.chats import offers
from tests.support.commands import run

TELEGRAM, DISCORD, SLACK = (
    "123456789:AAinvented_token-1",
    "MTIz.invented.token",
    "xoxb-1-2-invented",
)
ENV = f"""
# TELEGRAM_BOT_TOKEN=1:old
export TELEGRAM_BOT_TOKEN="{TELEGRAM}"
TELEGRAM_HOME_CHANNEL=-100200 # The family
TELEGRAM_HOME_CHANNEL_THREAD_ID=7
DISCORD_BOT_TOKEN='{DISCORD}'
DISCORD_HOME_CHANNEL=4242
DISCORD_HOME_CHANNEL_THREAD_ID=
SLACK_BOT_TOKEN={SLACK},xoxb-3-4-second
"""


@pytest.fixture
def posts(monkeypatch):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers["Authorization"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ok": true, "channel": "C1"}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        here = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(NotifyTelegram, "notify_url", f"{here}/bot")
        monkeypatch.setattr(NotifySlack, "api_url", here + "/{}")
        monkeypatch.setattr(discord_bot, "_API", here)
        # Should a service's address stop being replaced, its request still stays on this machine.
        for name in "HTTPS_PROXY", "https_proxy":
            monkeypatch.setenv(name, here)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield seen
        server.shutdown()


def test_each_chat_gets_a_test_and_no_token_is_shown(home, posts):
    (home / ".env").write_text(ENV.replace("\n", "\r\n"), encoding="utf-8-sig")
    (home / "config.yaml").write_text("platforms: {slack: {home_channel: {chat_id: C0AB12}}}")
    result = run("setup", "--alert=telegram", "--alert=Discord", "--alert=slack", "--yes")
    assert (result.exit_code, "invented" in result.output) == (0, False), result.output
    telegram, discord, slack = posts
    assert telegram[0] == f"/bot{TELEGRAM}/sendMessage"
    assert (telegram[2]["chat_id"], telegram[2]["message_thread_id"]) == (-100200, 7)
    assert discord[:2] == ("/channels/4242/messages", f"Bot {DISCORD}")
    assert discord[2]["allowed_mentions"] == {"parse": []}
    assert (slack[1], slack[2]["channel"]) == (f"Bearer {SLACK}", "C0AB12")
    assert all("Test from" in str(body) and "reach you" in str(body) for *_, body in posts)


def test_a_long_alert_fits_discord(posts):
    assert Channel(f"discordbot://{DISCORD}/1", 1).send(Notice("Title", "word " * 900, "info"))
    assert 1900 < len(posts[0][2]["content"]) <= 2000


def test_only_chats_that_can_be_reached_are_offered(home):
    (home / ".env").write_text(
        f"TELEGRAM_BOT_TOKEN=your-token\nTELEGRAM_HOME_CHANNEL=1\nDISCORD_BOT_TOKEN={DISCORD}"
    )
    for name, users in ("work", "555"), ("team", "555,556"):
        (home / "profiles" / name).mkdir(parents=True)
        text = f"TELEGRAM_BOT_TOKEN={TELEGRAM}\nTELEGRAM_ALLOWED_USERS={users}"
        (home / "profiles" / name / ".env").write_text(text)
    [offer] = offers(Home(home))
    assert offer.label == "Telegram chat 555, which the profile work uses"
