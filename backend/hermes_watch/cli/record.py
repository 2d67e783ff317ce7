"""`hermes-watch record -- COMMAND` traces the memory of a command."""

import math
from typing import Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import say
from hermes_watch.cli.reading import open_core
from hermes_watch.errors import SettingsError, SourceError

_NOT_FOUND, _NOT_RUNNABLE = 127, 126


def record(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", hidden=True)],
    name: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Its name on the page; the program's by default."),
    ] = None,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time between samples, 0.01 to 20.")
    ] = 1,
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Trace the memory of a command and its children.

    The Processes page shows it live. Exits as the command does.
    """
    from hermes_watch.features.memwatch.recorder import Recording
    from hermes_watch.features.memwatch.store import TraceStore
    from hermes_watch.features.memwatch.summary import ListedTrace
    from hermes_watch.features.memwatch.trace_file import TraceFile

    with open_core(home, state_dir, config) as core:
        if not 0.01 <= interval <= 20:
            raise SettingsError("interval: use 0.01 to 20 seconds")
        store = TraceStore(core.state_dir)
        try:
            store.database.prepare()
        except SourceError as error:
            raise SettingsError(f"{store.database.path}: {error}") from None
    try:
        recording = Recording(command, name)
    except OSError as error:
        say(f"{command[0]}: {error.strerror}")
        is_missing = isinstance(error, FileNotFoundError)
        raise typer.Exit(_NOT_FOUND if is_missing else _NOT_RUNNABLE) from None
    with recording.running():
        try:
            writer = store.writer(recording.label)
            say(f"recording to {writer.path}")
            recording.sample_until_exit(writer, interval)
            file = TraceFile(writer.path, store.parsed)
            if writer.path.exists():
                file.refresh()
        except (OSError, SourceError) as error:
            say(f"recording has stopped, and the command goes on: {error}")
            file = None
    summary = None
    if file and (figures := file.stats.figures) and (judgement := file.stats.judgement):
        label = recording.label
        trace = ListedTrace(file.path.stem, file, figures, judgement, "sampled", None, label)
        # The last sample is fresh, so only a time far in the future shows the trace as ended.
        summary = trace.summary(now=math.inf)
        peak = f"{summary.peak_kb / 1024:,.1f} MB"
        say(f"{summary.samples:,} samples, peak {peak}, {summary.verdict}: {judgement.reason}")
    elif file:
        say("the command ended before its second sample; `hermes-watch profile` can measure it")
    if as_json:
        typer.echo(summary.model_dump_json() if summary else "null")
    raise typer.Exit(recording.exit_status)
