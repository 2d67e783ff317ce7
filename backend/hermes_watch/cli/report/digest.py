"""`hermes-watch report digest` tells the last day or week in a screenful."""

from typing import Annotated, Literal

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import print_problems, printable
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.units import DAY_S


def digest(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    period: Annotated[
        Literal["day", "week"], typer.Option(metavar="LENGTH", help="day or week, up to now.")
    ] = "day",
    profile: options.Profile = None,
    as_json: options.Json = False,
) -> None:
    """Tell what broke and mended, spend, jobs, and what was learned."""
    from hermes_watch.alerts.digest import digest_until_now
    from hermes_watch.alerts.digest_text import MOST_LINES, DigestText

    length_s = DAY_S * (7 if period == "week" else 1)
    with open_core(home, state_dir, config) as core:
        found = ask(core, lambda: digest_until_now(core, profile, length_s))
    print_problems(problem for problem in found.problems if problem.kind != "missing")
    if as_json:
        typer.echo(found.model_dump_json(indent=2))
        return
    text = DigestText(found, quotes=True)
    typer.secho(text.period(), dim=True)
    for part in text.parts():
        typer.secho(printable(part.heading), bold=True)
        for line in part.cut(MOST_LINES):
            typer.echo(f"  {printable(line)}")
    for note in text.notes():
        typer.secho(note, dim=True)
