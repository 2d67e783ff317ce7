"""Turns the flags of `hermes-watch setup`, or the answers to its questions, into wishes."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import typer

from hermes_watch.alerts.channels import Channel
from hermes_watch.cli.output import printable
from hermes_watch.errors import SettingsError, SourceError
from hermes_watch.hermes.home_chats import PLATFORMS
from hermes_watch.setup.chats import Offer, offers, shown
from hermes_watch.setup.plan import URLS, Installation, Wishes
from hermes_watch.setup.record import as_urls
from hermes_watch.setup.steps import Step

_DAILY, _MONTHLY, _KEEP = "budgets.daily_usd", "budgets.monthly_usd", "keep_transcripts"
_NONE = "none"

T = TypeVar("T")


class Flags(NamedTuple):
    alerts: list[str] | None
    daily_budget: str | None
    monthly_budget: str | None
    plugin: bool | None
    keep_transcripts: bool | None
    start_at_login: bool | None


def from_flags(now: Installation, flags: Flags) -> Wishes:
    wishes = Wishes(plugin=flags.plugin, start_at_login=flags.start_at_login)
    if flags.alerts:
        _want_urls(now, wishes, _urls(now, offers(now.home), flags.alerts))
    for key, amount in (_DAILY, flags.daily_budget), (_MONTHLY, flags.monthly_budget):
        if amount is not None:
            wishes.values[key] = _dollars(amount)
    if flags.keep_transcripts not in (None, bool(now.value(_KEEP))):
        wishes.values[_KEEP] = flags.keep_transcripts
    return wishes


def ask(now: Installation) -> Wishes:
    """Each default is what is set now, so Enter changes nothing on a second run."""
    wishes, chats, urls = Wishes(), offers(now.home), as_urls(now.value(URLS))
    where = "The Hermes home is" if now.home.exists else "There is no Hermes home yet at"
    typer.echo(printable(f"{where} {now.home.root}. You will see the plan before any change."))
    typer.secho("\nWhere should alerts go?", bold=True)
    labels = {chat.url: chat.label for chat in chats}
    for url in urls:
        typer.echo(printable(f"  Now: {labels.get(url) or shown(url)}"))
    for number, chat in enumerate(chats, 1):
        typer.echo(printable(f"  {number}. {chat.label}"))
    question = f"{'A number, an' if chats else 'An'} Apprise URL such as ntfy://TOPIC, or none"
    default = "keep" if urls else "1" if chats and not now.record else _NONE
    _want_urls(now, wishes, _prompt(question, default, lambda text: _urls(now, chats, [text])))
    typer.echo()
    budget = str(now.value(_DAILY) or _NONE)
    wishes.values[_DAILY] = _prompt("Warn at a daily budget, in US dollars", budget, _dollars)
    if now.home.exists:
        question = "Add the plugin to Hermes, to hear at once of commands that wait for approval?"
        has_plugin = now.has_plugin()
        wants_plugin = typer.confirm(question, has_plugin)
        wishes.plugin = wants_plugin if wants_plugin or has_plugin else None
    keeps = bool(now.value(_KEEP))
    if typer.confirm("Keep masked copies of the conversations that Hermes prunes?", keeps) != keeps:
        wishes.values[_KEEP] = not keeps
    if now.service:
        starts = now.service.path.exists() or not now.record
        wishes.start_at_login = typer.confirm("Start hermes-watch now, and at each login?", starts)
    return wishes


def test_steps(now: Installation, wishes: Wishes) -> list[Step]:
    known = as_urls(now.value(URLS))
    return [
        Step(f"Send a test message to {shown(url)}", partial(_send_test, url))
        for url in as_urls(wishes.values.get(URLS))
        if url not in known
    ]


def _send_test(url: str) -> None:
    if not Channel(url, 1).send_test():
        message = f"The test could not be sent to {shown(url)}. Check it, or add --no-test."
        raise SourceError("stopped", message)


def _prompt(question: str, default: str, parse: Callable[[str], T]) -> T:
    while True:
        try:
            return parse(typer.prompt(question, default))
        except SettingsError as error:
            typer.echo(printable(f"{error}."))


def _want_urls(now: Installation, wishes: Wishes, urls: list[str]) -> None:
    if urls != as_urls(now.value(URLS)):
        wishes.values[URLS] = urls or None


def _urls(now: Installation, chats: Sequence[Offer], choices: Sequence[str]) -> list[str]:
    choices = [choice.strip().strip("\"'") for choice in choices]
    words = [choice.lower() for choice in choices]
    urls = [] if _NONE in words else as_urls(now.value(URLS))
    named = {chat.platform: chat.url for chat in reversed(chats)}
    named |= {str(number): chat.url for number, chat in enumerate(chats, 1)}
    for choice, word in zip(choices, words, strict=True):
        if word in (_NONE, "keep"):
            continue
        if word in PLATFORMS and word not in named:
            raise SettingsError(
                f"Hermes has no {word.title()} bot with a home chat. Send it /sethome in that chat"
            )
        try:
            Channel(url := named.get(word, choice), 1)
        except SettingsError:
            raise SettingsError(
                "That alert channel is not one URL that Apprise knows, such as ntfy://TOPIC"
            ) from None
        urls += [url] * (url not in urls)
    return urls


def _dollars(text: str) -> float | None:
    plain = re.sub(r"(?i)\s|\$|usd", "", text).lower()
    if plain in (_NONE, "0"):
        return None
    # A comma before three digits groups them, and before one or two it is a decimal mark.
    plain = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", plain).replace(",", ".")
    if not re.fullmatch(r"\d{1,9}(\.\d+)?|\.\d+", plain, re.ASCII) or not float(plain):
        raise SettingsError("A budget is a number of US dollars, such as 5 or 2.50, or none")
    return int(plain) if plain.isdecimal() else float(plain)
