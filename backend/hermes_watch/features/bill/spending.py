"""What one profile spent in a period, on what, and how it is set up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hermes_watch.core.wording import hermes, link
from hermes_watch.features.activity import ActivityIndex
from hermes_watch.features.bill.proposal import Claim
from hermes_watch.features.conversations import (
    ConversationQuery,
    FixedPart,
    FixedPrompt,
    ProfileConversations,
)
from hermes_watch.features.costs import CostTotals, RatedUsage, UsedChain
from hermes_watch.features.skills import Skill
from hermes_watch.hermes.config import Config
from hermes_watch.hermes.cron.jobs import JobRecord

# The fixed prompt is read for this many owners, the costliest first.
_MOST_SAMPLES = 20

Owner = tuple[str, str, str]
"""An owner is a source, a cron job and a place. Its conversations have much the same prompt."""


class Sample(NamedTuple):
    """An owner's latest conversation shows what its calls carry now."""

    owner: Owner
    conversation_id: str
    folder: str | None
    prompt: FixedPrompt
    usage: Sequence[RatedUsage]

    @property
    def calls(self) -> int:
        return sum(each.usage.api_calls for each in self.usage)

    def claims(self, part: FixedPart, tokens: int | None = None) -> list[Claim]:
        """Returns what the owner's calls paid to carry a part, or some of its tokens."""
        tokens = part.tokens if tokens is None else tokens
        return [
            Claim(
                each,
                each.carrying_usd(part.start, tokens),
                each.usage.api_calls * tokens,
                part.name,
            )
            for each in self.usage
        ]


class SilentRuns(NamedTuple):
    """These are a job's recent runs that used the model."""

    silent: int
    total: int
    conversations: Mapping[str, bool]
    """This says of each run that Hermes still has whether it was silent."""


@dataclass(frozen=True)
class Spending:
    totals: CostTotals
    """These cover the period, and this profile alone."""
    query: ConversationQuery
    conversations: ProfileConversations
    config: Config
    jobs: Mapping[str, JobRecord]
    skills: Sequence[Skill]
    silent_runs: Mapping[str, SilentRuns]
    """By job, for those that are mostly silent."""
    knows_tool_calls: bool
    """This is false while some transcripts are unread, since one of them may use any tool."""

    @property
    def profile(self) -> str:
        return self.conversations.profile.name

    @cached_property
    def usage(self) -> list[RatedUsage]:
        """Nothing can be saved on a job that no longer runs."""
        return [each for each in self.totals.rated() if self.goes_on(each)]

    def goes_on(self, usage: RatedUsage) -> bool:
        job = self.jobs.get(usage.cron_job)
        return usage.cron_job in ("none", "unknown") or bool(
            job and job.enabled and not job.script_only
        )

    @cached_property
    def conversation_ids(self) -> dict[Owner, list[str]]:
        """The latest come first."""
        found = defaultdict(list)
        for owner, chain_id, conversation_id in self._chains:
            if chain_id == conversation_id:
                found[owner].append(chain_id)
        return dict(found)

    @cached_property
    def _chains(self) -> list[UsedChain]:
        return self.totals.used_chains()

    @cached_property
    def _with_subagents(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for _, chain_id, conversation_id in self._chains:
            found[conversation_id].append(chain_id)
        return found

    @cached_property
    def samples(self) -> list[Sample]:
        by_owner = defaultdict(list)
        for each in self.usage:
            if each.carries_fixed_prompt and each.owner in self.conversation_ids:
                by_owner[each.owner].append(each)

        def weight(owner: Owner) -> tuple[float, int]:
            sums = [each.usage for each in by_owner[owner]]
            return sum(s.cost_usd for s in sums), sum(s.api_calls for s in sums)

        samples = []
        with self.query.reading(self.profile):
            for owner in sorted(by_owner, key=weight, reverse=True)[:_MOST_SAMPLES]:
                if found := self.conversations.find(self.conversation_ids[owner][0]):
                    folder, prompt = found.members[0].cwd, found.fixed_prompt()
                    samples.append(Sample(owner, found.id, folder, prompt, by_owner[owner]))
        return samples

    def tools_used(self, owners: Iterable[Owner]) -> set[str]:
        own = (each for owner in owners for each in self.conversation_ids[owner])
        ids = (chain_id for each in own for chain_id in self._with_subagents[each])
        return ActivityIndex(self.totals.tables, self.profile).tools_used(ids)

    def config_set(self, settings: Mapping[str, object]) -> str:
        commands = (hermes(self.profile, "config", "set", k, str(v)) for k, v in settings.items())
        return " && ".join(commands)

    def context_link(self, conversation_id: str) -> str:
        return link("conversations", conversation_id, tab="context", of=self.profile)


def is_enough_to_judge(conversations: int, calls: int) -> bool:
    """Tells whether something that was never used had a fair chance to be."""
    return conversations >= 3 or calls >= 20
