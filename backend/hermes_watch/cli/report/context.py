"""`hermes-watch report context` ranks conversations by how full their context is."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import print_problems, print_table
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.units import DAY_S

if TYPE_CHECKING:
    from hermes_watch.features.conversations.summary import ConversationSummary

_FIGURES = ("Context", "Compacts at", "Full", "Turns left", "Compactions")


def context(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    ink_dir: options.InkDir = None,
    profile: options.Profile = None,
    days: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only those active in the last N days.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most to list.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Rank conversations by how near their prompt is to its limit."""
    from hermes_watch.core.model import time_of
    from hermes_watch.core.paging import Paging
    from hermes_watch.core.periods import Period
    from hermes_watch.features.conversations.routes import list_conversations

    since = time_of(max(time.time() - min(days, 10**5) * DAY_S, 0)) if days else None
    paging, period = Paging(limit, None), Period(since.isoformat() if since else None, None, None)
    with open_core(home, state_dir, config, ink_dir=ink_dir or None) as core:
        page = ask(core, lambda: list_conversations(core, profile, paging, period, sort="risk"))
    items = page.items
    if as_json:
        without_cursor = page.model_copy(update={"next": None})
        typer.echo(without_cursor.model_dump_json(indent=2, exclude={"sources", "models"}))
        return
    print_problems(page.problems)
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
