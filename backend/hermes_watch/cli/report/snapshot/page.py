"""Renders the snapshot as one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from hermes_watch.core.wording import clock_duration, cost_text, dollars
from hermes_watch.features.sessions.usage import Usage
from hermes_watch.web.templates import render


def snapshot_page(snapshot: dict[str, Any]) -> str:
    costs = snapshot["costs"]
    # With nothing priced, a chart of dollars would look like no use at all.
    figure = "cost_usd" if costs["overall"]["cost_usd"] else "total_tokens"
    known = {row["key"]: row[figure] or 0 for row in costs["by_day"]}
    days = (date.fromisoformat(costs["since"]) + timedelta(n) for n in range(costs["days"]))
    return render(
        "snapshot.html",
        **snapshot,
        daily={str(day): known.get(str(day), 0) for day in days},
        daily_figure=figure,
        bars=bars,
        line=line,
        dollars=dollars,
        cost=lambda usage: cost_text(Usage.model_validate(usage)),
        when=_when,
        duration=clock_duration,
    )


def _when(time: str | None) -> str | None:
    return time and f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M}"


class Bar(NamedTuple):
    x: float
    width: float
    height: float


def bars(values: Sequence[float]) -> list[Bar]:
    """Lays out bars in a box of 100 by 100, with zero at the bottom."""
    step, top = 100 / len(values), max(values) or 1
    return [
        Bar(round((place + 0.1) * step, 2), round(0.8 * step, 2), round(100 * value / top, 2))
        for place, value in enumerate(values)
    ]


def line(times: Sequence[float], values: Sequence[float], gaps: Sequence[Sequence[float]]) -> str:
    """Returns an SVG path in a box of 100 by 100, broken at each gap."""
    span, top = times[-1] - times[0] or 1, max(values) or 1
    steps, before = [], None
    for time, value in zip(times, values, strict=True):
        point = f"{100 * (time - times[0]) / span:.2f},{100 - 100 * value / top:.1f}"
        is_joined = before is not None and not any(before <= start < time for start, _ in gaps)
        # A step of no length makes a lone sample show as a dot.
        steps.append(f"L{point}" if is_joined else f"M{point}h0")
        before = time
    return "".join(steps)
