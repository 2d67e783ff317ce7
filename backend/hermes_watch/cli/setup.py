"""`hermes-watch setup` asks a few questions or takes flags, shows its plan, and carries it out."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import printable, say
from hermes_watch.cli.reading import refusing_bad_settings
from hermes_watch.errors import SettingsError, SourceError

if TYPE_CHECKING:
    from hermes_watch.setup.steps import Step

_UNCHANGED = "Nothing was changed."


def setup(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    alert: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHANNEL",
            help="Add an Apprise URL, or Hermes's own chat: telegram, discord or slack. "
            "`none` removes the others. May be repeated.",
        ),
    ] = None,
    no_test: Annotated[
        bool, typer.Option("--no-test", help="Send no test message to a new channel.")
    ] = False,
    daily_budget: Annotated[str | None, typer.Option(metavar="USD", help="Or `none`.")] = None,
    monthly_budget: Annotated[str | None, typer.Option(metavar="USD", help="Or `none`.")] = None,
    plugin: Annotated[bool | None, typer.Option(help="Install the plugin in Hermes.")] = None,
    keep_transcripts: Annotated[
        bool | None, typer.Option(help="Keep masked copies of what Hermes will prune.")
    ] = None,
    start_at_login: Annotated[
        bool | None, typer.Option(help="Run as a systemd user unit, or with launchd.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back what setup changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Set up alerts, a budget and a service.

    Without flags it asks. It shows what it will write, and can be run again or undone.
    """
    from hermes_watch.cli import setup_answers as answers
    from hermes_watch.setup.plan import Installation

    flags = answers.Flags(
        alert or None, daily_budget, monthly_budget, plugin, keep_transcripts, start_at_login
    )
    has_flags = any(flag is not None for flag in flags)
    with refusing_bad_settings():
        if undo and has_flags:
            raise SettingsError("--undo takes back everything, so it goes with no other choice")
        if as_json and not (yes or dry_run):
            raise SettingsError("--json asks nothing, so add --yes or --dry-run")
        try:
            now = Installation({"home": home, "state_dir": state_dir, "config": config})
            asks = not (undo or has_flags or yes or as_json)
            wishes = answers.ask(now) if asks else answers.from_flags(now, flags)
            plan = now.plan_undo() if undo else now.plan(wishes)
            tests = [] if no_test else answers.test_steps(now, wishes)
            if not as_json:
                _show([*tests, *plan.steps])
            if plan.steps and not (yes or dry_run or typer.confirm("Go ahead?", default=True)):
                typer.echo(_UNCHANGED)
                raise typer.Exit(1)
        except SourceError as error:
            raise SettingsError(error) from None
        except typer.Abort:
            typer.echo()
            raise SettingsError(
                f"{_UNCHANGED} To answer no questions, use flags and --yes."
            ) from None
    steps, taken, failure = [*tests, *plan.steps], 0, None
    try:
        for step in () if dry_run else steps:
            step.take()
            taken += 1
    except (SourceError, SettingsError) as error:
        is_half_done = taken > len(tests) or undo
        after = "The steps before it are done. Run setup again, or with --undo."
        failure = f"{str(error).rstrip('.')}. {after if is_half_done else _UNCHANGED}"
    notes = plan.notes if taken == len(steps) else []
    if as_json:
        items = [
            {"step": step.what, "details": step.details, "done": number < taken}
            for number, step in enumerate(steps)
        ]
        typer.echo(json.dumps({"items": items, "notes": notes, "error": failure}, indent=2))
    elif taken and not failure:
        named = f" --config {shlex.quote(str(now.path))}" * (now.settings.config is not None)
        if not undo and not (now.service and now.service.path.exists()):
            notes.append(f"To start watching: hermes-watch{named}")
        typer.echo(
            "Undone." if undo else f"Done. To take it back: hermes-watch setup --undo{named}"
        )
        for note in notes:
            typer.echo(printable(note))
    if failure:
        say(failure)
        raise typer.Exit(1)


def _show(steps: list["Step"]) -> None:
    typer.secho("\nThe plan:" if steps else "Nothing to change.", bold=bool(steps))
    for step in steps:
        typer.echo(f"  {printable(step.what)}")
        for line in step.details:
            typer.secho(f"      {printable(line)}".rstrip(), dim=True)
