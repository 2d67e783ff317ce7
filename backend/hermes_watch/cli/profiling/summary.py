"""Writes the files that sum up a run of `hermes-watch profile`."""

import re
from collections.abc import Sequence
from pathlib import Path

from hermes_watch.core.model import Model, Time
from hermes_watch.features.benchmarks.regressions import Benchmark

HEADINGS = ("Scenario", "Status", "Iterations", "Elapsed ms", "Max RSS MB", "Delta", "Metric")
NUMERIC = HEADINGS[2:6]


class ProfileRun(Model):
    generated_at: Time
    folder: str
    items: list[Benchmark]


def cells(run: Benchmark) -> list[str | None]:
    metric = ""
    if run.metric:
        value = "unknown" if run.metric.value is None else f"{run.metric.value:.10g}"
        metric = f"{run.metric.name}={value}"
    return [
        run.scenario,
        "investigate" if run.investigate else run.status.replace("_", " "),
        str(run.iterations),
        None if run.elapsed_ms is None else f"{run.elapsed_ms:,.1f}",
        None if run.max_rss_mb is None else f"{run.max_rss_mb:,.1f}",
        "none" if run.delta is None else f"{run.delta:+.1%}",
        metric,
    ]


def note(run: Benchmark) -> str | None:
    if run.error:
        return f"{run.error} Its log is {run.log}"
    if run.investigate:
        return f"Peak RSS rose from {run.previous_max_rss_mb:,.1f} to {run.max_rss_mb:,.1f} MB."
    if run.differences:
        changes = "; ".join(f"the {d.field} was {d.previous or 'unknown'}" for d in run.differences)
        return f"No earlier run is comparable: {changes}"
    return "This is its first successful run." if run.delta is None else None


def write_files(run: ProfileRun) -> None:
    folder = Path(run.folder)
    text = run.model_dump_json(indent=2) + "\n"
    (folder / "profile-results.json").write_text(text, encoding="utf-8")
    (folder / "profile-summary.md").write_text(_markdown(run), encoding="utf-8")


def _markdown(run: ProfileRun) -> str:
    lines = [f"# Memory profile of {run.generated_at.isoformat(timespec='seconds')}", ""]
    lines += [_row(HEADINGS), "|---" * len(HEADINGS) + "|"]
    lines += [_row(cells(each)) for each in run.items]
    for each in run.items:
        facts = {
            "Command": each.command,
            "Commit": each.commit and each.commit + (", with changes" if each.dirty else ""),
            "Machine": each.machine,
            "Platform": each.platform,
            "Runtime": each.runtime,
        }
        lines += ["", f"## {_text(each.scenario)}", ""]
        lines += [_text(said), ""] if (said := note(each)) else []
        lines += [f"- {label}: {_text(value)}" for label, value in facts.items()]
    return "\n".join(lines) + "\n"


def _row(values: Sequence[str | None]) -> str:
    return f"| {' | '.join(map(_text, values))} |"


def _text(value: str | None) -> str:
    """Escapes Markdown, so that a command reads as typed. An underscore inside a word is safe."""
    words = " ".join(("unknown" if value is None else value).split())
    return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", words)
