"""One profile's history, which requests and the historian both bring up to date."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from hermes_watch.collectors.base import Collected, Collector, Scope
from hermes_watch.collectors.history.changes import work_out_changes
from hermes_watch.collectors.history.scan import CallScan
from hermes_watch.collectors.history.snapshots import Snapshots
from hermes_watch.collectors.skills import Skill
from hermes_watch.problems import Problem, SourceError
from hermes_watch.store.database import StoreError
from hermes_watch.store.history import ChangeFilter, HistoryStore, StoredChange, ToolCount

# More than this is left to the historian.
ROWS_PER_REQUEST = 1024


class History:
    def __init__(self, scope: Scope) -> None:
        self.profile, self._scope = scope.profile, scope
        self._open_store = partial(HistoryStore.open, scope.store.database, scope.profile.path)
        self._scan = CallScan(scope.profile.state_db, self._open_store)
        self._snapshots = Snapshots(scope.profile, self._open_store)
        self._snapshot_lock = threading.Lock()
        self._news: list[str] = []
        self._problems: dict[str, Problem] = {}

    @property
    def progress(self) -> float:
        return self._scan.progress

    @property
    def problems(self) -> list[Problem]:
        found = {problem.source: problem for problem in list(self._problems.values())}
        if self.progress < 1:
            source = self._scope.home.label(self.profile.state_db)
            message = f"Its tool calls are being read, oldest first: {self.progress:.0%} so far."
            unread = Problem(
                source=source, message=message, kind="partial", profile=self.profile.name
            )
            found = found or {source: unread}
        return list(found.values())

    @property
    def is_stuck(self) -> bool:
        return "scan" in self._problems

    def scan(
        self, most_rows: int = ROWS_PER_REQUEST, rest: Callable[[], object] = lambda: None
    ) -> None:
        with self._reporting("scan"):
            self._news += self._scan.advance(most_rows, rest) - set(self._news)

    def take_news(self) -> set[str]:
        """The topics that scans have changed since the last call, whoever asked for them."""
        return {self._news.pop() for _ in range(len(self._news))}

    def take_snapshots(self, skills: Collected[list[Skill]] | None) -> None:
        with self._snapshot_lock, self._reporting("snapshots"):
            self._snapshots.take(skills.value if skills else None, not (skills and skills.problems))

    def changes(
        self, wanted: ChangeFilter, before: tuple[float, int, int] | None, limit: int
    ) -> tuple[list[StoredChange], int]:
        with self._reporting("reading"), self._open_store() as store:
            work_out_changes(store)
            return store.changes(wanted, before, limit)
        return [], 0

    def work_ahead(self) -> None:
        with self._reporting("reading"), self._open_store() as store:
            work_out_changes(store)

    def tool_counts(self, since: float) -> list[ToolCount]:
        with self._reporting("reading"), self._open_store() as store:
            return store.tool_counts(since)
        return []

    def since(self) -> float | None:
        with self._reporting("reading"), self._open_store() as store:
            return store.since()
        return None

    @contextmanager
    def _reporting(self, task: str) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            is_ours = isinstance(error, StoreError)
            path = self._scope.store.database.path if is_ours else self.profile.state_db
            self._problems[task] = Problem(
                source=self._scope.home.label(path),
                message=str(error),
                kind=error.kind,
                profile=self.profile.name,
            )
        else:
            self._problems.pop(task, None)


# No sources, so that a message does not make every page ask for memory and skills again.
HISTORY: Collector[History] = Collector(
    "history", lambda _: [], lambda reading: reading.previous or History(reading.scope)
)
