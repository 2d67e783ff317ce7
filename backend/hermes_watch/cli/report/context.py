"""`hermes-watch report context`"""

import json
import time
from heapq import nlargest
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli.options import (
    ConfigOption,
    HomeOption,
    InkDirOption,
    JsonOption,
    ProfileOption,
    StateDirOption,
)
from hermes_watch.cli.output import print_problems, print_table
from hermes_watch.cli.progress import reading_progress
from hermes_watch.cli.reading import open_hub
from hermes_watch.units import DAY_S

if TYPE_CHECKING:
    from hermes_watch.collectors.conversations.summary import ConversationSummary

_FIGURES = ("Context", "Compacts at", "Full", "Turns left", "Compactions")


def context(
    home: HomeOption = None,
    state_dir: StateDirOption = None,
    config: ConfigOption = None,
    ink_dir: InkDirOption = None,
    profile: ProfileOption = None,
    days: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only those active in the last N days.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most to list.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Rank conversations by how near their prompt is to its limit."""
    from hermes_watch.collectors.conversations.listing import ConversationListing
    from hermes_watch.collectors.conversations.summary import summarise
    from hermes_watch.collectors.sessions.query import SessionFilter

    since = days and time.time() - days * DAY_S
    listing = ConversationListing(SessionFilter(since=since), sort="risk")
    with (
        open_hub(home, state_dir, config, ink_dir=ink_dir or None) as hub,
        reading_progress(hub),
        hub.library(profile) as library,
    ):
        found = [ranked.item(each) for ranked in listing.ranked(library) for each in ranked.ids]
        riskiest = nlargest(limit, found, key=lambda each: listing.key(each, library))
        items = [summarise(conversation, library) for conversation in riskiest]
    if as_json:
        page = {"items": items, "total": len(found), "next": None, "problems": library.problems}
        typer.echo(json.dumps(page, indent=2, default=lambda model: model.model_dump(mode="json")))
        return
    print_problems(library.problems)
    print_table(("Conversation", "Id", *_FIGURES), map(_row, items), _FIGURES)
    if any(item.context_source == "estimated" for item in items):
        typer.echo("~ marks an estimate.")


def _row(item: "ConversationSummary") -> list[str | None]:
    def number(value: int | None, prefix: str = "") -> str | None:
        return None if value is None else f"{prefix}{value:,}"

    tokens, threshold = item.context_tokens, item.threshold_tokens
    return [
        (item.title or item.preview or "")[:48],
        item.id if item.profile in (None, "default") else f"{item.profile}: {item.id}",
        number(tokens, "~" if item.context_source == "estimated" else ""),
        number(threshold),
        f"{tokens / threshold:.0%}" if tokens is not None and threshold else None,
        number(item.turns_left),
        number(item.compactions),
    ]
