"""What changed between two periods: the dollars of each cause in each workload."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.core.wording import dollars, link, plural
from hermes_watch.features.costs.causes import Cause, Effect, effects
from hermes_watch.features.costs.rates import RatedUsage
from hermes_watch.features.costs.report import CostQuery, Workload, WorkloadKind
from hermes_watch.features.costs.runs import CountedRuns
from hermes_watch.features.costs.totals import CostTotals
from hermes_watch.hermes.sessions.usage import MAIN_TASK

# A job's runs explain its calls if the calls of a run changed by less than this share.
_SAME_RUN_SHARE = 0.25
_SUBJECTS = {"cron_job": "The job {}", "project": "The project {}", "source": "Work from {}"}


class CostChange(Model):
    workload: str = Field(description="The name of the cron job, else project, else source.")
    workload_kind: WorkloadKind
    workload_key: str = Field(description="Its `key` in /api/costs, grouped by that kind.")
    profile: str
    cause: Cause = Field(
        description="`calls` are those that only one period has. `prompt_size` and `output_size` "
        "are the tokens in a call. `cache` is prompt tokens that are no longer read from the "
        "cache, or now are. `price` is another model, or another price for the same one."
    )
    delta_usd: float
    task: str = Field(description="The one with most of the change. The figures below are its.")
    before: float = Field(
        description="By cause: calls, prompt or output tokens a call, the share of prompts that "
        "was cached, or dollars for a million tokens."
    )
    after: float
    model_before: str | None
    model_after: str | None
    runs_before: int | None = Field(description="Set where a job's runs explain its calls.")
    runs_after: int | None
    message: str = Field(description="An English sentence.")
    link: str = Field(description="The page with the evidence, without the base path.")


class ChangePart(NamedTuple):
    workload: Workload
    usd: float
    task: str
    largest: Effect


@dataclass(frozen=True)
class Comparison:
    query: CostQuery
    before: CostTotals
    after: CostTotals

    @cached_property
    def parts(self) -> list[ChangePart]:
        """There is one for each workload and cause, and they add up to the whole difference."""
        sides: dict[tuple[Workload, str], tuple[list[RatedUsage], list[RatedUsage]]]
        sides = defaultdict(lambda: ([], []))
        for side, totals in enumerate((self.before, self.after)):
            for usage in totals.rated():
                sides[self.query.workload(usage.profile, *usage.owner), usage.task][side].append(
                    usage
                )
        found: dict[tuple[Workload, Cause], list[tuple[str, Effect]]] = defaultdict(list)
        for (workload, task), (old, new) in sides.items():
            for effect in effects(old, new):
                found[workload, effect.cause].append((task, effect))
        return [
            ChangePart(workload, usd, *max(own, key=lambda pair: pair[1].usd * usd))
            for (workload, _), own in found.items()
            if (usd := round(sum(effect.usd for _, effect in own), 10))
        ]

    def fields(self, part: ChangePart) -> dict[str, Any]:
        """Returns those of a CostChange."""
        workload, (cause, _, old, new) = part.workload, part.largest
        name = self.query.label(workload.kind, workload.key) or workload.key
        figures = round(old.measure(cause), 4), round(new.measure(cause), 4)
        runs = self._runs(part)
        subject = _SUBJECTS[workload.kind].format(name)
        subject += "" if part.task == MAIN_TASK else f", in {part.task},"
        amount = ("+" if part.usd > 0 else "-") + dollars(abs(part.usd))
        # A workload that has stopped has its evidence in the period before.
        shown = self.after if new.usage.api_calls else self.before
        by = "model" if cause == "price" else "conversation"
        return {
            "workload": name,
            "workload_kind": workload.kind,
            "workload_key": workload.key,
            "profile": workload.profile,
            "cause": cause,
            "delta_usd": part.usd,
            "task": part.task,
            "before": figures[0],
            "after": figures[1],
            "model_before": old.model,
            "model_after": new.model,
            "runs_before": runs and runs[0],
            "runs_after": runs and runs[1],
            "message": f"{subject} {_predicate(part.largest, runs)} ({amount}).",
            "link": _evidence_link(workload, (*bounds_of(shown),), by),
        }

    def _runs(self, part: ChangePart) -> tuple[int, int] | None:
        workload, (cause, _, old, new) = part.workload, part.largest
        if cause != "calls" or workload.kind != "cron_job":
            return None
        runs = CountedRuns(self.query.totals.tables, workload.profile)
        was, now = (runs.count(workload.key, t.since, t.until) for t in (self.before, self.after))
        calls = old.usage.api_calls, new.usage.api_calls
        is_in_step = abs(calls[1] * was - calls[0] * now) <= _SAME_RUN_SHARE * calls[0] * now
        return (was, now) if was != now and is_in_step else None


def bounds_of(totals: CostTotals) -> Iterator[tuple[str, str]]:
    """Yields a period's `since` and `until`, as a link gives them."""
    for name, at in ("since", totals.since), ("until", totals.until):
        if at is not None:
            yield name, datetime.fromtimestamp(at, totals.zone).isoformat()


@lru_cache(maxsize=256)
def _evidence_link(workload: Workload, bounds: tuple[tuple[str, str], ...], by: str) -> str:
    """Most causes of a workload share a link, and making it is the slowest part of an item."""
    return link("costs", **workload.filters, **dict(bounds), by=by)


def _predicate(effect: Effect, runs: tuple[int, int] | None) -> str:
    cause, _, old, new = effect
    was, now = old.measure(cause), new.measure(cause)
    if runs:
        return f"ran {plural(runs[1], 'time')}, against {runs[0]:,}"
    if cause == "price" and old.model != new.model:
        return f"moved from {old.model or 'another model'} to {new.model or 'another model'}"
    return {
        "calls": f"made {plural(round(now), 'call')}, against {was:,.0f}",
        "prompt_size": f"sent {now:,.0f} tokens a call, against {was:,.0f}",
        "output_size": f"got {now:,.0f} tokens of output a call, against {was:,.0f}",
        "cache": f"read {now:.0%} of its prompts from the cache, against {was:.0%}",
        "price": f"paid {dollars(now)} for a million tokens, against {dollars(was)}",
    }[cause]
