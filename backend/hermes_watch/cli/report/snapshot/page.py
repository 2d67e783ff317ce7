"""Renders the snapshot as one HTML page, with no script and nothing to fetch."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from hermes_watch.cli.report.figures import cost_text, dollars, duration
from hermes_watch.cli.report.snapshot.charts import bars, line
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
        duration=duration,
    )


def _when(time: str | None) -> str | None:
    return time and f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M}"
