"""Finding each logged call in Hermes's sums, so that no call counts twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from hermes_watch.features.costs.records import Batch, KeptSession, LoggedCall
from hermes_watch.features.costs.shares import apportion, fit
from hermes_watch.hermes.sessions.usage import MAIN_TASK, REVIEW_TASK, Counters, UsagePart


@dataclass(slots=True)
class RunningSum:
    """This holds one of Hermes's running sums, and the logged calls that were found in it."""

    session: KeptSession
    key: str
    part: UsagePart
    calls_left: int
    prompt_left: int
    output_left: int
    found: list[tuple[Batch, Counters]] = field(default_factory=list)

    @property
    def has_room(self) -> bool:
        return bool(self.calls_left or self.prompt_left or self.output_left)

    def take(self, batch: Batch, wanted: Counters) -> Counters:
        """Takes what there is room for, and returns the rest."""
        calls = min(wanted.api_calls, self.calls_left)
        prompt = min(wanted.prompt_tokens, self.prompt_left)
        output = min(wanted.output_tokens, self.output_left)
        if not (calls or prompt or output):
            return wanted
        self.calls_left -= calls
        self.prompt_left -= prompt
        self.output_left -= output
        all_of_it = wanted.api_calls, wanted.prompt_tokens, wanted.output_tokens
        if (calls, prompt, output) == all_of_it:
            self.found.append((batch, wanted))
            return Counters()
        kinds = wanted.input_tokens, wanted.cache_read_tokens, wanted.cache_write_tokens
        fresh, read, written = apportion(prompt, kinds)
        taken = Counters(calls, fresh, output, read, written)
        self.found.append((batch, taken))
        return wanted.minus(taken)

    def shares(self) -> list[Counters]:
        """Divides the sum's tokens between the calls in `found` and, last, the unlogged rest."""
        whole = self.part.counters
        if not self.found:
            return [whole._replace(cost_usd=0.0)]
        shares = [counters for _, counters in self.found]
        shares.append(Counters(self.calls_left, self.prompt_left, self.output_left))
        prompts = [share.prompt_tokens for share in shares]
        reads = fit(whole.cache_read_tokens, [s.cache_read_tokens for s in shares], prompts)
        uncached = [prompt - read for prompt, read in zip(prompts, reads, strict=True)]
        if any(batch.writes_known for batch, _ in self.found):
            writes = fit(whole.cache_write_tokens, [s.cache_write_tokens for s in shares], uncached)
        else:
            writes = apportion(whole.cache_write_tokens, uncached)
        reasonings = apportion(whole.reasoning_tokens, [share.output_tokens for share in shares])
        return [
            Counters(share.api_calls, fresh - written, share.output_tokens, read, written, thought)
            for share, fresh, read, written, thought in zip(
                shares, uncached, reads, writes, reasonings, strict=True
            )
        ]


# Before 0.19 one sum holds every model of a session.
_LIKENESS: tuple[Callable[[Batch, UsagePart], bool], ...] = (
    lambda batch, part: (batch.model, batch.provider) == (part.model, part.provider),
    lambda batch, part: batch.model == part.model,
    lambda batch, part: True,
)


def match(
    sessions: Sequence[KeptSession], batches: Sequence[Batch]
) -> tuple[list[RunningSum], list[tuple[Batch, Counters]]]:
    """Returns a chain's sums, and the logged calls that none holds. Pass both oldest first."""
    sums = []
    own: dict[str, list[RunningSum]] = defaultdict(list)
    for session in sessions:
        for key, part in session.parts.items():
            whole = part.counters
            room = whole.api_calls, whole.prompt_tokens, whole.output_tokens
            sums.append(RunningSum(session, key, part, *room))
            own[session.id].append(sums[-1])
    order = {session.id: index for index, session in enumerate(sessions)}

    @cache
    def later(session_id: str) -> list[RunningSum]:
        # After a compaction, 0.13 logs the rest of the turn under the old session's id.
        after = order.get(session_id, -1)
        return [each for each in sums if each.has_room and order[each.session.id] > after]

    left = [(batch, batch.counters) for batch in batches]
    for candidates in own.__getitem__, later:
        for alike in _LIKENESS:
            unmatched = []
            for batch, wanted in left:
                for each in candidates(batch.session_id):
                    if each.part.task == task_of(batch) and alike(batch, each.part):
                        wanted = each.take(batch, wanted)
                if any(wanted):
                    unmatched.append((batch, wanted))
            left = unmatched
    return sums, left


def task_of(batch: Batch | LoggedCall) -> str:
    return REVIEW_TASK if batch.is_review else MAIN_TASK
