"""A page of costs, with a name for each row."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache, cached
from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.paging import Key, Page, Paging
from hermes_watch.core.periods import ALL_TIME, Period
from hermes_watch.features.costs.collector import COSTS, JOB_NAMES, Scan
from hermes_watch.features.costs.runs import CountedRuns
from hermes_watch.features.costs.statement import Statement, statement
from hermes_watch.features.costs.tables import NO_JOB_KEY, UNKNOWN_KEY
from hermes_watch.features.costs.totals import CostTotals, Dimension, Group, Priced
from hermes_watch.features.projects import PROJECT_FINDER, Workspace
from hermes_watch.features.sessions import Usage, tally


class CostPart(Usage):
    key: str
    label: str | None = Field(
        description="The name of a project or a job, or the title of a conversation."
    )


class CostRow(CostPart):
    profile: str | None = Field(description="Null where the usage is of several.")
    parts: list[CostPart] | None = Field(
        description="The row divided by `split`, when that is given."
    )
    subagents: Usage | None = Field(
        description="The part of a conversation's row that its subagents used, if it had any."
    )
    session_id: str | None = Field(
        description="Of a conversation, the first session that Hermes still has."
    )


class CostFilter(Model):
    by: Dimension
    key: str
    label: str | None


class DeletedProfile(Model):
    profile: str = Field(description="Its marked name, such as `work (deleted)`, as rows have it.")
    name: str = Field(description="The name that it had.")
    removed_at: Time = Field(description="When it was found to be gone.")


class Scanned(Model):
    partial: bool = Field(
        description="True while a large profile is being read. The figures then leave out some "
        "usage."
    )
    scans: list[Scan] = Field(description="How far each such profile has got.")


def scanned(totals: CostTotals) -> dict[str, Any]:
    return {"partial": bool(totals.scans), "scans": totals.scans}


class CostPage(Statement, Scanned, Page[CostRow]):
    other_pages: Usage | None = Field(
        description="The sum of the rows that are not in `items`, if there are any."
    )
    filters: list[CostFilter]
    deleted_profiles: list[DeletedProfile] = Field(
        description="Profiles that are gone, and whose usage is still counted."
    )


_Summed = tuple[str, str | None, tuple[Priced, ...]]
"""A key, its label and its usage."""


# A call changes one row of a page, which has one for each day. The size counts parts too.
@cached(LRUCache(1000, lambda row: 1 + len(row.parts or ())), lock=threading.Lock())
def _cost_row(
    whole: _Summed,
    parts: tuple[_Summed, ...] | None,
    subagents: tuple[Priced, ...],
    profile: str | None,
    session_id: str | None,
    missing: frozenset[str],
) -> CostRow:
    def fields(key: str, label: str | None, usage: Iterable[Priced]) -> dict[str, Any]:
        return tally(usage, missing) | {"key": key, "label": label}

    return CostRow(
        **fields(*whole),
        profile=profile,
        parts=None if parts is None else [CostPart(**fields(*part)) for part in parts],
        subagents=Usage(**tally(subagents, missing)) if subagents else None,
        session_id=session_id,
    )


WorkloadKind = Literal["cron_job", "project", "source"]


class Workload(NamedTuple):
    """A workload is a cron job, or else a project, or else a source."""

    profile: str
    kind: WorkloadKind
    key: str

    @property
    def filters(self) -> dict[str, str]:
        """These narrow the Costs page to it."""
        others = {"project": "none"} if self.kind == "source" else {}
        # A run whose job is unknown counts under its source.
        others |= {} if self.key == "cron" else {"cron_job": NO_JOB_KEY}
        return others | {self.kind: self.key, "profile": self.profile}


@dataclass(frozen=True)
class CostQuery:
    totals: CostTotals
    problems: list[Problem]
    job_names: Mapping[str, str]
    deleted_profiles: list[DeletedProfile]

    def page(self, by: Dimension, split: Dimension | None, paging: Paging) -> CostPage:
        def order(group: Group) -> Key:
            if by == "day":
                return (group.key,)
            if by == "hour":
                # When the clocks go back, the text of the hours is out of order.
                is_known = group.key != UNKNOWN_KEY
                return (not is_known, is_known and datetime.fromisoformat(group.key).timestamp())
            return -round(group.cost_usd, 10), -group.total_tokens, group.key

        totals = replace(self.totals, allows_partial=True)
        if by == "conversation":
            ids = totals.costliest_conversations(paging)
            shown = ids.map(totals.of_conversations(ids.items, split).__getitem__)
        else:
            shown = paging.cut(totals.groups(by, split).values(), order)
        return CostPage(
            **vars(shown.map(lambda group: self._row(group, by, split))),
            **dict(statement(totals)),
            **scanned(totals),
            problems=self.problems,
            deleted_profiles=self.deleted_profiles,
            other_pages=totals.other_than(shown.items) if shown.total > len(shown.items) else None,
            filters=[
                CostFilter(by=name, key=key, label=self.label(name, key))
                for name, key in totals.where.items()
            ],
        )

    def _row(self, group: Group, by: Dimension, split: Dimension | None) -> CostRow:
        def summed(by: Dimension, key: str, usage: Iterable[Priced]) -> _Summed:
            return key, self.label(by, key), tuple(usage)

        return _cost_row(
            summed(by, group.key, group.usage()),
            split and tuple(summed(split, *part) for part in sorted(group.parts.items())),
            tuple(group.subagents),
            min(group.profiles) if len(group.profiles) == 1 else None,
            self._of_chain("first_surviving_id", group.key) if by == "conversation" else None,
            self.totals.missing_counters,
        )

    def label(self, by: Dimension, key: str) -> str | None:
        if by == "conversation":
            return self._of_chain("coalesce(title, preview)", key)
        if by == "cron_job":
            # Hermes deletes a job after its last run, whose title still has the name.
            runs = (CountedRuns(self.totals.tables, p.profile.name) for p in self.totals.profiles)
            names = filter(None, (each.newest_name(key) for each in runs))
            return self.job_names.get(key) or next(names, None)
        return self._project_names.get(key) if by == "project" else None

    def workload(self, profile: str, source: str, cron_job: str, place: str) -> Workload:
        """The query must have been opened for projects and cron jobs."""
        if cron_job not in (NO_JOB_KEY, UNKNOWN_KEY):
            return Workload(profile, "cron_job", cron_job)
        project = self._projects[profile][place]
        if project.kind != "none":
            return Workload(profile, "project", project.id)
        return Workload(profile, "source", source)

    @cached_property
    def _projects(self) -> dict[str, dict[str, Workspace]]:
        return {each: self.totals.projects_in_use(each) for each in self.totals.projects}

    @cached_property
    def _project_names(self) -> dict[str, str]:
        return {each.id: each.name for own in self._projects.values() for each in own.values()}

    def _of_chain(self, column: str, chain_id: str) -> str | None:
        sql = f"SELECT {column} FROM cost_chains WHERE profile = ? AND id = ?"
        found = (
            self.totals.tables.value(sql, p.profile.name, chain_id) for p in self.totals.profiles
        )
        return next(filter(None, found), None)


@contextmanager
def querying_costs(
    core: Core,
    profile: str | None,
    period: Period = ALL_TIME,
    where: Mapping[Dimension, str] | None = None,
    grouped_by: Sequence[Dimension | None] = (),
) -> Iterator[CostQuery]:
    found, used = core.gather(COSTS, profile), {*grouped_by, *(where or ())}
    problems, projects = list(found.problems), {}
    job_names: dict[str, str] = {}
    for each in found.profiles:
        if "project" in used:
            finder = core.get(PROJECT_FINDER, each.profile)
            projects[each.profile.name] = finder.value
            problems += finder.problems
        if "cron_job" in used:
            job_names |= core.get(JOB_NAMES, each.profile).value
    zone, bounds = period.zone or core.zone(profile), period.bounds(core, profile)
    deleted = [
        DeletedProfile(profile=name, name=name.partition(" ")[0], removed_at=time_of(at))
        for name, at in core.identities.deleted().items()
        if any(each.profile.name == name and each.value.has_usage for each in found.profiles)
    ]
    with core.index.reading() as tables:
        totals = CostTotals(tables, found.profiles, zone, *bounds, where or {}, projects)
        yield CostQuery(totals, problems, job_names, deleted)
