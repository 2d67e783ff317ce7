"""`hermes-watch report memwatch` lists the memory traces."""

import sys
from typing import TYPE_CHECKING

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import print_problems, print_table, printable
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.core.wording import clock_duration

if TYPE_CHECKING:
    from hermes_watch.features.memwatch.summary import TraceSummary

_FIGURES = ("Duration", "Samples", "Base MB", "Peak MB", "Last MB", "Slope MB/h")
_HEADINGS = ("Trace", "Process", *_FIGURES, "Flags", "Verdict")


def memwatch(
    profile: options.Profile = None,
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """List the memory traces, with their verdicts."""
    from hermes_watch.core.paging import Paging
    from hermes_watch.features.memwatch.routes import list_traces
    from hermes_watch.features.memwatch.verdict import LEAKS

    with open_core(home, state_dir, config) as core:
        page = ask(core, lambda: list_traces(core, profile, Paging(sys.maxsize, None)))
    if as_json:
        typer.echo(page.model_dump_json(indent=2, exclude={"sampler"}))
        return
    print_problems(page.problems)
    if not (traces := page.items):
        typer.echo("No traces. Run hermes-watch beside Hermes, or hermes-watch record -- COMMAND.")
        return
    print_table(_HEADINGS, map(_cells, traces), _FIGURES)
    for trace in traces:
        if trace.verdict in LEAKS:
            typer.echo(printable(f"{trace.id}: {_explain(trace)}"))


def _cells(trace: "TraceSummary") -> list[str | None]:
    slope = trace.slope_mb_per_hour
    name = trace.name if trace.role in ("mcp", "shell", "child", "recorded") else None
    owner = None if trace.profile == "default" else trace.profile
    words = trace.role, name, trace.engine, trace.hermes_version, owner and f"[{owner}]"
    return [
        trace.id,
        " ".join(filter(None, (*words, "(live)" if trace.live else None))) or None,
        clock_duration(trace.duration_s),
        f"{trace.samples:,}",
        *(f"{kb / 1024:,.1f}" for kb in (trace.base_kb, trace.peak_kb, trace.last_kb)),
        None if slope is None else f"{slope:+,.1f}",
        " ".join(trace.flags),
        trace.verdict,
    ]


def _explain(trace: "TraceSummary") -> str:
    text = trace.verdict_reason
    if interval := trace.growth_interval_mb_per_hour:
        text += f" {trace.growth_mb_per_hour:,} MB/h ({interval[0]:,} to {interval[1]:,})."
    if trace.runs_out_in_s is not None:
        text += f" The {trace.runs_out_of}'s memory lasts {clock_duration(trace.runs_out_in_s)}."
    return text
