"""Brings a profile's logged calls into the ledger, and the ledger up to date."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from itertools import filterfalse
from typing import Literal

from pydantic import Field

from hermes_watch.core.clocks import FoundClock
from hermes_watch.core.collector import Collector, Reading, is_partial, no_sources
from hermes_watch.core.facts import SAVE_FACTS, fact_store
from hermes_watch.core.index import Tables
from hermes_watch.core.model import Model
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import Source
from hermes_watch.features.costs.batches import RecentBatches, recent_batches
from hermes_watch.features.costs.facts import CALL_COLUMNS, UsageFacts
from hermes_watch.features.costs.kept_sessions import KEPT_SESSIONS, LOOK_EVERY_S
from hermes_watch.features.costs.ledger import Ledger
from hermes_watch.features.costs.price_sources import COST_SETTINGS
from hermes_watch.features.costs.prices import PriceList
from hermes_watch.features.costs.records import LoggedCall
from hermes_watch.features.costs.tables import CHAIN_DAYS
from hermes_watch.features.logs import AGENT_LOG, LOGGED_CALLS, PLUGIN_LOG
from hermes_watch.features.sessions import SESSIONS, SessionTable
from hermes_watch.hermes.clock import system_zone
from hermes_watch.hermes.cron.jobs import CronFiles, read_jobs
from hermes_watch.hermes.values import as_epoch

_EVENTS_PER_STEP = 500


class Scan(Model):
    profile: str
    step: Literal["sessions", "log", "reconciling"] = Field(
        description="In this order. Usage appears in the last step, the newest first."
    )
    done: int | None = Field(
        None, description="Calls in the second step, and conversations and subagents in the last."
    )
    total: int | None = None

    def message(self) -> str:
        stage = "its sessions are being read"
        if self.step == "log":
            stage = f"{self.done:,} logged calls are read so far"
        elif self.total:
            stage = f"{(self.done or 0) * 100 // self.total}% is counted, the newest first"
        return f"Costs are partial: {stage}."


@dataclass(frozen=True, eq=False)
class Costs:
    """What is known of a profile's costs besides the entries, which are in the index."""

    table: SessionTable | None
    has_usage: bool
    summed_in: tzinfo
    """The zone whose days the daily sums follow."""
    log_clock: FoundClock | None
    scan: Scan | None
    """While there is one, the entries are incomplete."""
    prices: PriceList
    cache_life_s: int
    batches: RecentBatches


def _read(reading: Reading[Costs]) -> Costs:
    core, profile = reading.scope.core, reading.profile
    prices, zone, cache_life_s = reading.use(COST_SETTINGS)
    zones = [system_zone(), *filter(None, [zone])]
    recent = reading.previous.batches if reading.previous else recent_batches()
    ledger_in = partial(Ledger, profile=profile.name, prices=prices, zones=zones, recent=recent)
    is_loaded = fact_store(core, profile).load(reading.index, reading.has_time)
    if reading.used[KEPT_SESSIONS].is_partial or not is_loaded:
        scan: Scan | None = Scan(profile=profile.name, step="sessions")
    elif is_partial(reading.problems) or not _take_calls(reading):
        scan = Scan(profile=profile.name, step="log", done=_calls_read(reading))
    else:
        scan = _reconcile(reading, ledger_in)
    if scan:
        reading.unfinished(
            profile.state_db, (scan.done or 0) / (scan.total or math.inf), scan.message()
        )
    else:
        core.scheduler.wake(SAVE_FACTS)
    _report_store(reading)
    ranked = core.identities.ranked()
    with reading.index.reading() as tables:
        has_usage = tables.value(
            f"SELECT 1 FROM {CHAIN_DAYS} WHERE profile = ? LIMIT 1", profile.name
        )
        clock = ledger_in(tables).clock
        # What was read here can change what another profile counts.
        for other in ranked:
            if other != profile and ledger_in(tables, profile=other.name).has_changes():
                core.cache.expire(COSTS, other)
    table = reading.use(SESSIONS)
    return Costs(table, bool(has_usage), zones[-1], clock, scan, prices, cache_life_s, recent)


def _take_calls(reading: Reading[Costs]) -> bool:
    """Gives each newly logged call to the profile whose session made it. False if more are left."""
    core, name = reading.scope.core, reading.profile.name
    columns = CALL_COLUMNS.replace("session_id", "coalesce(session_id, '')")
    while True:
        with reading.index.reading() as tables:
            rows = tables.rows(
                f"SELECT id, kind = 'call' AND profile = ?1, {columns} FROM log_events "
                "WHERE id > ?2 ORDER BY id LIMIT ?3",
                *(name, tables.state(name, "taken calls", int) or 0, _EVENTS_PER_STEP),
            )
            calls = [LoggedCall._make(row[2:]) for row in rows if row[1] and as_epoch(row[3])]
            ids = {call.session_id for call in calls}
            strangers = set(filterfalse(UsageFacts(tables, name).knows, ids))
        if not rows:
            return True
        # A gateway that serves several profiles logs all their calls in its own.
        others = [e for e in core.identities.ranked() if e != reading.profile] if strangers else []
        are_partial = [reading.result_of(KEPT_SESSIONS, other).is_partial for other in others]
        if any(are_partial) or not reading.has_time():
            return False
        with reading.index.writing() as tables:
            # Where copies share a session, the ledger needs to know who had which of its calls.
            knowers = [UsageFacts(tables, other.name) for other in others]
            for session_id in strangers:
                if len(own := [each for each in knowers if each.knows(session_id)]) == 1:
                    own[0].add_calls([call for call in calls if call.session_id == session_id])
                    calls = [call for call in calls if call.session_id != session_id]
            UsageFacts(tables, name).add_calls(calls)
            tables.set_state(name, "taken calls", rows[-1][0])


def _calls_read(reading: Reading[Costs]) -> int:
    """Counting them all at every step would take longer than the step."""
    with reading.index.reading() as tables:
        return tables.state(reading.profile.name, LOGGED_CALLS, int) or 0


def _reconcile(reading: Reading[Costs], ledger_in: Callable[[Tables], Ledger]) -> Scan | None:
    while True:
        with reading.index.writing() as tables:
            if not (ledger := ledger_in(tables)).has_work():
                return None
            if not reading.has_time():
                done, total = ledger.progress()
                return Scan(
                    profile=reading.profile.name, step="reconciling", done=done, total=total
                )
            ledger.step()


def _report_store(reading: Reading[Costs]) -> None:
    core = reading.scope.core
    store = fact_store(core, reading.profile)
    if failure := store.failure:
        message = f"{failure} Costs are counted, but are not kept past Hermes's own records."
        reading.report(core.store.path, failure.kind, message)
    if store.has_damage(reading.index):
        reading.report(
            core.store.path, "corrupt", "Some of its notes on past sessions are damaged."
        )


def _job_names(reading: Reading[dict[str, str]]) -> dict[str, str]:
    listed = reading.load(CronFiles(reading.profile).jobs, read_jobs)
    return {job.id: job.name for job in listed.jobs if job.id} if listed else {}


COSTS = Collector(
    "costs",
    no_sources,
    _read,
    uses=[SESSIONS, KEPT_SESSIONS, AGENT_LOG, PLUGIN_LOG, COST_SETTINGS],
    outlives_profiles=True,
)
JOB_NAMES = Collector(None, lambda scope: [Source(CronFiles(scope.profile).jobs)], _job_names)
# Costs are counted while nobody is looking, since Hermes prunes sessions and rotates its log.
COUNT_COSTS = Job(
    "count_costs",
    lambda core: core.gather(COSTS, None),
    every_s=LOOK_EVERY_S,
    topics={"costs"},
    least_gap_s=5,
    start_after_s=1,
)
