"""Gives each logged call to one profile, where a clone or an import has copied it to several."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from hermes_watch.features.costs.records import KeptSession, LoggedCall
from hermes_watch.hermes.sessions.usage import MAIN_TASK, REVIEW_TASK


class Holder(NamedTuple):
    """This is what one profile holds under a session's id."""

    profile: str
    sessions: Sequence[KeptSession]
    calls: Sequence[LoggedCall]

    @property
    def is_copy(self) -> bool:
        return bool(self.sessions) and all(each.is_copy for each in self.sessions)

    def counted_calls(self, is_review: bool) -> int:
        task = REVIEW_TASK if is_review else MAIN_TASK
        parts = (part for each in self.sessions for part in each.parts.values())
        return sum(part.counters.api_calls for part in parts if part.task == task)


def calls_of(profile: str, holders: Sequence[Holder]) -> list[LoggedCall]:
    """Returns the calls, by time, that count in `profile`. The oldest holder comes first."""
    calls = {call.digest: call for each in holders for call in each.calls}
    originals = [each for each in holders if each.sessions and not each.is_copy]
    copies = [each for each in holders if each.is_copy]
    owners: dict[int, str] = {}
    for each in originals or ([] if copies else holders):
        for call in each.calls:
            owners.setdefault(call.digest, each.profile)
    first = next(iter([*originals, *copies]), holders[0])
    holdings = Counter(call.digest for each in holders for call in each.calls)
    for is_review in False, True:
        # A copy made the calls that it alone has, and those that came last.
        of_task = [each for each, call in calls.items() if bool(call.is_review) == is_review]
        of_task.sort(key=lambda each: (holdings[each], -calls[each].wall_s))
        is_in_sums = any(each.counted_calls(is_review) for each in holders)
        # A gateway logs the calls of the profiles that it serves, so a copy need not hold its own.
        for must_hold, copy in product((True, False), copies):
            held = {call.digest for call in copy.calls}
            owned = Counter(map(owners.get, of_task))
            free = [each for each in of_task if must_hold and each in held and each not in owners]
            # Calls that no copy has claimed by the second round are the original's.
            unclaimed = None if must_hold else first.profile
            firsts = [each for each in of_task if owners.get(each, unclaimed) == first.profile]
            spare = sorted(
                (each for each in firsts if each in held or not must_hold),
                key=lambda each: -calls[each].wall_s,
            )[: max(len(firsts) - first.counted_calls(is_review), 0)]
            room = max(copy.counted_calls(is_review) - owned[copy.profile], 0)
            owners |= dict.fromkeys([*free, *spare][:room] if is_in_sums else free, copy.profile)
    # What is left was inherited, though the original's log may have lost it since.
    own_calls = (c for c in calls.values() if owners.get(c.digest, first.profile) == profile)
    return sorted(own_calls, key=lambda call: call.wall_s)
