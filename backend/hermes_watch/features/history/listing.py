"""Lists the stored changes without their differences, for the timeline."""

from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem
from hermes_watch.features.history.changes import work_out_changes
from hermes_watch.features.history.snapshots import SNAPSHOTS
from hermes_watch.features.history.store import (
    ChangeFilter,
    HistoryStore,
    StoredChange,
    ask_history,
)
from hermes_watch.features.history.tool_calls import TOOL_CALLS


def newest_changes(
    core: Core,
    profile: str | None,
    wanted: ChangeFilter,
    before: tuple[float, int, int] | None,
    limit: int,
    problems: list[Problem],
) -> tuple[list[tuple[str, StoredChange]], int]:
    """Returns up to `limit` changes of each profile with its name, and the count of all."""

    def ask(store: HistoryStore) -> tuple[list[StoredChange], int]:
        work_out_changes(store)
        return store.changes(wanted, before, limit)

    snapshots, calls = core.gather(SNAPSHOTS, profile), core.gather(TOOL_CALLS, profile)
    problems += calls.problems + snapshots.problems
    found, total = [], 0
    for own in (each.profile for each in calls.profiles):
        changes, count = ask_history(core, own, problems, ask) or ([], 0)
        found += [(own.name, change) for change in changes]
        total += count
    return found, total
