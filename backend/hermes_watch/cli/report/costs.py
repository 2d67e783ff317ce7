"""`hermes-watch report costs` sums tokens and cost."""

import csv
import sys
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import print_problems, print_table, printable
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.core.wording import cost_text, dollars, spreadsheet_text
from hermes_watch.errors import SettingsError

if TYPE_CHECKING:
    from hermes_watch.features.costs.report import CostPage, CostRow
    from hermes_watch.features.sessions.usage import Usage

# This repeats the API's Dimension, which --help must not wait to load.
By = Literal[
    "day", "model", "provider", "source", "task", "profile", "project", "cron_job", "conversation",
    "hour",
]  # fmt: skip
_LONGEST_LABEL = 48
_COUNTS = {
    "Calls": "api_calls",
    "Input": "input_tokens",
    "Output": "output_tokens",
    "Cache read": "cache_read_tokens",
    "Cache write": "cache_write_tokens",
    "Tokens": "total_tokens",
}


def costs(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    by: Annotated[
        By, typer.Option(metavar="GROUP", help=f"What the rows are: {', '.join(get_args(By))}.")
    ] = "day",
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date or an ISO 8601 time.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="A date, which is included, or a time, which is not."),
    ] = None,
    tz: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="An IANA zone to cut days in; Hermes's by default."),
    ] = None,
    profile: options.Profile = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Sum tokens and cost, as /api/costs does."""
    from fastapi import HTTPException

    from hermes_watch.core.paging import Paging
    from hermes_watch.core.periods import period_of
    from hermes_watch.features.costs.routes import list_costs

    with open_core(home, state_dir, config) as core:
        if as_json and as_csv:
            raise SettingsError("give --json or --csv, not both")
        try:
            paging, period = Paging(limit=sys.maxsize, cursor=None), period_of(since, until, tz)
            page = ask(core, lambda: list_costs(core, profile, paging, period, {}, by))
        except HTTPException as error:
            raise SettingsError(f"--{error.detail}") from None
    print_problems(page.problems)
    if as_json:
        typer.echo(page.model_dump_json(indent=2))
    elif as_csv:
        _print_csv(page)
    else:
        _print_table(page, by)
    if page.overall.total_tokens is None:
        raise typer.Exit(1)


def _print_csv(page: "CostPage") -> None:
    figures = list(type(page.overall).model_fields)
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["key", "label", "profile", *figures])
    for row in page.items:
        texts = map(spreadsheet_text, (row.key, row.label, row.profile))
        writer.writerow([*texts, *(getattr(row, name) for name in figures)])


def _name(row: "CostRow", by: By) -> str:
    name = "Not a cron job" if (by, row.key) == ("cron_job", "none") else row.label or row.key
    if row.label and len(name) > _LONGEST_LABEL:
        name = f"{name[: _LONGEST_LABEL - 1]}…"
    # Two profiles can have a job or a project of one name.
    return f"{name} ({row.profile})" if row.label and row.profile not in (None, "default") else name


def _print_table(page: "CostPage", by: By) -> None:
    from hermes_watch.features.costs.price_checks import unmatched_sentence

    def cells(name: str, usage: "Usage") -> list[str | None]:
        counts = (getattr(usage, field) for field in _COUNTS.values())
        return [name, *(None if n is None else f"{n:,}" for n in counts), cost_text(usage)]

    rows = [cells(_name(row, by), row) for row in page.items]
    heading = by.replace("_", " ").capitalize()
    numeric = [*_COUNTS, "Cost"]
    print_table([heading, *numeric], [*rows, cells("Total", page.overall)], numeric)
    # The sign in a name such as Etc/GMT+8 is the opposite of its offset's.
    zone = page.timezone.replace("Etc/GMT+", "UTC-").replace("Etc/GMT-", "UTC+")
    notes = ["", f"Days are cut in {zone.removeprefix('Etc/')}."]
    if page.dated and (total := page.overall.total_tokens):
        exact = page.dated.exact_tokens * 100 // total
        notes.append(f"{exact}% of the tokens are dated exactly, and {100 - exact}% are spread.")
    if billed := page.overall.billed_usd:
        notes.append(f"{dollars(billed)} is billed by a provider.")
    if estimated := page.overall.estimated_usd:
        notes.append(f"{dollars(estimated)} is estimated from list prices.")
    if included := page.overall.included_tokens:
        notes.append(f"A subscription covers {included:,} tokens.")
    for usage, sentence in (
        (page.recorded, "Hermes's tables hold"),
        (page.missed, "They miss logged calls of"),
        (page.pruned, "They no longer hold"),
    ):
        if usage.total_tokens:
            notes.append(f"{sentence} {usage.total_tokens:,} tokens ({cost_text(usage)}).")
    notes += [f"The cost of {model} is implausibly high." for model in page.implausible_models]
    notes += [unmatched_sentence(each) for each in page.unmatched_prices]
    for each in page.unpriced_models:
        model = each.model or "no model"
        notes += ["", f"{each.unpriced_tokens:,} tokens of {model} are unpriced."]
        if each.config:
            notes += ["Add its US dollars per million tokens to the config:"]
            notes += each.config.split("\n")
    for note in notes:
        typer.echo(printable(note))
