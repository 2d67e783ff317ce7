"""A question about costs, as the API and `report costs` both ask it."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cachetools import LRUCache, cached

from hermes_watch.analysis.costs.records import Place
from hermes_watch.analysis.costs.standings import Standing
from hermes_watch.analysis.tally import Usage, tally
from hermes_watch.api.paging import Page, Paging, Slice
from hermes_watch.api.periods import Period
from hermes_watch.collectors.conversations.ranking import Ranked
from hermes_watch.collectors.costs.account import Account, Dimension, Group, Priced
from hermes_watch.collectors.costs.scan import Scan
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.costs.statement import Statement, statement
from hermes_watch.collectors.cron.jobs import CRON
from hermes_watch.collectors.projects.workspaces import PROJECTS
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.live.hub import Hub
from hermes_watch.model import Model
from hermes_watch.problems import Problem


class CostPart(Usage):
    key: str
    label: str | None
    """The name of a project or a job, or the title of a conversation."""


class CostRow(CostPart):
    profile: str | None
    """Null where the usage is of several."""
    parts: list[CostPart] | None
    """The row divided by `split`, when that is given."""
    subagents: Usage | None
    """The part of a conversation's row that its subagents used, if it had any."""
    session_id: str | None
    """Of a conversation, the first session that Hermes still has."""


class CostFilter(Model):
    by: Dimension
    key: str
    label: str | None


class Scanned(Model):
    partial: bool
    """True while a large profile is being read. The figures then leave out some usage."""
    scans: list[Scan]
    """How far each such profile has got."""


class CostPage(Statement, Scanned, Page[CostRow]):
    other_pages: Usage | None
    """The sum of the rows that are not in `items`, if there are any."""
    filters: list[CostFilter]


def _groups(
    account: Account, by: Dimension, split: Dimension | None, paging: Paging
) -> Slice[Group]:
    def order(group: Group) -> tuple[Any, ...]:
        if by == "day":
            return (group.key,)
        return -round(group.cost_usd, 10), -group.total_tokens, group.key

    if by != "conversation":
        return paging.cut(account.groups(by, split), order)
    with account.standings() as standings:
        ranked = Ranked(standings.ranked, standings.by_key.__getitem__)
        page = paging.cut_ranked([ranked], Standing.rank, descending=False, default_limit=1000)
    return page.map(lambda standing: account.conversation(standing, split))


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


class CostQuery:
    def __init__(
        self,
        hub: Hub,
        profile: str | None,
        period: Period,
        where: Mapping[Dimension, str],
        grouped_by: tuple[Dimension | None, ...] = (),
    ) -> None:
        found = hub.gather(COSTS, profile)
        self.problems = list(found.problems)
        self._labels: dict[tuple[Dimension, str], str] = {}
        project_ids: dict[str, dict[Place, str]] = {}
        for each in found.profiles:
            if scan := each.value.scan:
                source = hub.home.label(each.profile.state_db)
                self.problems.append(
                    Problem(
                        source=source, message=scan.message(), kind="partial", profile=scan.profile
                    )
                )
            if each.value.scan and not each.value.days:
                # Its sessions are still being read, and the projects would wait for them.
                project_ids[each.profile.name] = {}
            elif "project" in (*grouped_by, *where):
                workspaces = hub.cache.get(PROJECTS, each.profile)
                self.problems += [p for p in workspaces.problems if p not in self.problems]
                projects = workspaces.value.of(each.value.places)
                project_ids[each.profile.name] = {at: p.id for at, p in projects.items()}
                self._labels |= {("project", p.id): p.name for p in projects.values()}
            if "cron_job" in (*grouped_by, *where):
                # Hermes deletes a job after its last run.
                names = each.value.job_names
                self._labels |= {("cron_job", job): name for job, name in names.items()}
                jobs = hub.cache.get(CRON, each.profile).value.jobs
                self._labels |= {("cron_job", job.id): job.name for job in jobs if job.id}
        zone = period.zone or hub.zone(profile)
        self.account = Account(found.profiles, zone, *period.bounds(zone), where, project_ids)
        self.scanned = Scanned(partial=bool(self.account.scans), scans=self.account.scans)

    def page(self, by: Dimension, split: Dimension | None, paging: Paging) -> CostPage:
        account = replace(self.account, allows_partial=True)
        shown = _groups(account, by, split, paging)
        has_others = shown.total > len(shown.items)
        return CostPage(
            **vars(shown.map(lambda group: self._row(group, by, split))),
            **dict(statement(account)),
            **dict(self.scanned),
            problems=self.problems,
            other_pages=account.other_than(shown.items) if has_others else None,
            filters=[
                CostFilter(by=name, key=key, label=self._label(name, key))
                for name, key in account.where.items()
            ],
        )

    def _row(self, group: Group, by: Dimension, split: Dimension | None) -> CostRow:
        def summed(by: Dimension, key: str, usage: Iterable[Priced]) -> _Summed:
            return key, self._label(by, key), tuple(usage)

        surviving = self._surviving(group.key) if by == "conversation" else []
        return _cost_row(
            summed(by, group.key, group.usage()),
            split and tuple(summed(split, *part) for part in sorted(group.parts.items())),
            tuple(group.subagents),
            min(group.profiles) if len(group.profiles) == 1 else None,
            surviving[0].id if surviving else None,
            self.account.missing_counters,
        )

    def _label(self, by: Dimension, key: str) -> str | None:
        if by != "conversation":
            return self._labels.get((by, key))
        chains = [chain for p in self.account.profiles if (chain := p.value.chains.get(key))]
        titles = [session.title for chain in chains for session in chain.sessions]
        return next(filter(None, titles + [row.preview for row in self._surviving(key)]), None)

    def _surviving(self, conversation_id: str) -> list[SessionRow]:
        return [
            table.rows[session.id]
            for each in self.account.profiles
            if (table := each.value.table) and (chain := each.value.chains.get(conversation_id))
            for session in chain.sessions
            if session.id in table.rows
        ]
