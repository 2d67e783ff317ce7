"""One session's logged calls and marks."""

from collections import defaultdict

from hermes_watch.analysis.costs.records import MINUTE_S, Batch, KeptSession, Mark
from hermes_watch.store.ledger import Call


class SessionHistory:
    """Taking the same thing in twice changes nothing."""

    def __init__(self) -> None:
        self.batches: dict[object, Batch] = {}
        self._digests: set[int] = set()
        self._marks: dict[object, dict[object, Mark]] = defaultdict(dict)

    def marks(self, session: KeptSession, part: str) -> list[Mark]:
        marks = self._marks.get((session.started_at, part), {})
        return sorted(marks.values(), key=lambda mark: (mark.at, mark.counters))

    def take_call(self, call: Call) -> bool:
        if call.digest in self._digests:
            return False
        self._digests.add(call.digest)
        batch = Batch.of(call)
        known = self.batches.get(key := batch.key)
        self.batches[key] = known.joined(batch) if known else batch
        return True

    def take_mark(self, mark: Mark) -> bool:
        marks = self._marks[mark.started_at, mark.part]
        known = marks.get(slot_of(mark))
        if known and known.counters >= mark.counters:
            return False
        marks[slot_of(mark)] = mark
        return True


def slot_of(mark: Mark) -> tuple[int, bool]:
    """A minute's latest mark stands for its others."""
    return int(mark.at // MINUTE_S), mark.watched
