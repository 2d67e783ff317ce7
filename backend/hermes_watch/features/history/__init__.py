"""This feature records what the agent has done and learned, since Hermes keeps no history."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.history import routes, tool_routes
from hermes_watch.features.history.changes import MOST_LINE_CHARS, MOST_LINES, DiffLine
from hermes_watch.features.history.differences import TextChange
from hermes_watch.features.history.listing import newest_changes
from hermes_watch.features.history.snapshots import SNAPSHOTS, TAKE_SNAPSHOTS
from hermes_watch.features.history.store import ChangeFilter, StoredChange
from hermes_watch.features.history.tool_calls import INDEX_HISTORY, TOOL_CALLS

__all__ = [
    "FEATURE",
    "MOST_LINES",
    "MOST_LINE_CHARS",
    "ChangeFilter",
    "DiffLine",
    "StoredChange",
    "TextChange",
    "newest_changes",
]

FEATURE = Feature(
    "history",
    collectors=[SNAPSHOTS, TOOL_CALLS],
    routers=[routes.router, tool_routes.router],
    jobs=[INDEX_HISTORY, TAKE_SNAPSHOTS],
)
