"""A profile's usage: its log and Hermes's tables, brought into the ledger and reconciled."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from hermes_watch.analysis.costs.clock import offset_in, zone_with
from hermes_watch.analysis.costs.days import Days
from hermes_watch.analysis.costs.prices import PriceList
from hermes_watch.analysis.costs.records import Place, PriceSource
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.ledger.books import Books, Chain
from hermes_watch.collectors.ledger.journal import Journal, StoreReplacedError
from hermes_watch.collectors.ledger.observer import Observer
from hermes_watch.collectors.sessions import SESSIONS
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes import price_catalogues
from hermes_watch.hermes.call_log import log_files
from hermes_watch.hermes.config import configured_zone, system_zone
from hermes_watch.hermes.cron_sessions import read_admitted_jobs
from hermes_watch.hermes.price_catalogues import Catalogue
from hermes_watch.hermes.sessions import SessionTable
from hermes_watch.model import Model
from hermes_watch.problems import SourceError
from hermes_watch.store.ledger import LedgerStore


class LogClock(Model):
    profile: str
    utc_offset_s: int
    """That of the log's times around its newest call."""
    checked: bool
    """Whether sessions bore it out. If not, it is that of the dashboard's own zone."""


class Ledger:
    """The part of a profile's answer that is carried from one read to the next."""

    def __init__(self, scope: Scope) -> None:
        path = scope.profile.path
        self.journal = Journal(LedgerStore(scope.store.database, path), path)
        self.observer = Observer(self.journal)
        self.books = Books(self.journal, self.observer)
        self.prices = PriceList(scope.prices, [])


@dataclass(frozen=True, eq=False)
class Spending:
    table: SessionTable | None
    days: Days
    chains: Mapping[str, Chain]
    log_clock: LogClock | None
    log_zone: ZoneInfo | None
    """Hermes's zone, where it names none and its log shows that it is not ours."""
    ledger: Ledger

    @cached_property
    def places(self) -> set[Place]:
        return {(None, None), *(s.place for chain in self.chains.values() for s in chain.sessions)}


@dataclass(frozen=True)
class _RotatedLog(Source):
    """A writer that has not noticed a rotation still appends to the renamed file."""

    def members(self) -> Iterable[str]:
        with suppress(SourceError):
            return {str(self.path), *log_files(self.path.parent)}
        return (str(self.path),)


def _catalogue_files(scope: Scope) -> list[tuple[PriceSource, Path]]:
    profiles = dict.fromkeys([scope.profile, scope.home.default_profile])
    files: list[tuple[PriceSource, Path]] = []
    files += [("openrouter", price_catalogues.openrouter_file(each)) for each in profiles]
    files += [("models_dev", price_catalogues.models_dev_file(each)) for each in profiles]
    return files


def _sources(scope: Scope) -> list[Source]:
    return [
        *SESSIONS.sources(scope),
        Source(scope.profile.config_file),
        _RotatedLog(scope.profile.agent_log),
        *(Source(path) for _, path in _catalogue_files(scope)),
    ]


def _read(reading: Reading[Spending]) -> Spending:
    previous = reading.previous
    ledger = previous.ledger if previous else Ledger(reading.scope)
    try:
        spending = _catch_up(reading, ledger)
    except StoreReplacedError:
        spending = _catch_up(reading, ledger := Ledger(reading.scope))
    journal, store_path = ledger.journal, reading.scope.store.database.path
    if not journal.saved_in_background or journal.failure:
        journal.save()
    if failure := journal.failure:
        message = f"{failure} Costs are counted, but are not kept past Hermes's own records."
        reading.report(store_path, failure.kind, message)
    if journal.damaged_notes:
        reading.report(store_path, "corrupt", "Some of its notes on past sessions are damaged.")
    return spending


def _catch_up(reading: Reading[Spending], ledger: Ledger) -> Spending:
    journal, books, profile = ledger.journal, ledger.books, reading.profile
    named_zone = configured_zone(reading.config())
    if (prices := _price_list(reading)) != ledger.prices:
        ledger.prices = prices
    table = reading.use(SESSIONS)
    with journal.lock:
        if reading.thorough or journal.failure or not journal.saved_in_background:
            journal.load()
        ledger.observer.look(
            table, time.time(), lambda: reading.load(profile.state_db, read_admitted_jobs) or {}
        )
        _read_log(reading, journal)
        changed = books.update(ledger.prices, [system_zone(), *filter(None, [named_zone])])
    previous = reading.previous
    if previous and previous.ledger is ledger and not changed and previous.table == table:
        return previous
    clock, log_zone = None, None
    if books.last_logged:
        wall_s, offset_s = books.last_logged
        checked = books.clock_is_checked
        clock = LogClock(profile=profile.name, utc_offset_s=offset_s, checked=checked)
        if not named_zone and offset_s != offset_in(system_zone(), wall_s):
            log_zone = zone_with(offset_s, wall_s)
    return Spending(table, books.days, books.chains, clock, log_zone, ledger)


def _read_log(reading: Reading[Spending], journal: Journal) -> None:
    @cache
    def other_owner(session_id: str) -> Path | None:
        """A gateway that serves several profiles logs all their calls in its own."""
        for other in reading.scope.home.profiles():
            table = reading.collect(SESSIONS, other).value if other != reading.profile else None
            if table and session_id in table.rows:
                return other.path
        return None

    log, before = reading.profile.agent_log, journal.cursor.places
    try:
        for call in journal.cursor.new_calls(log.parent):
            is_ours = call.session_id in journal.sessions
            journal.add_call(call, None if is_ours else other_owner(call.session_id))
    except SourceError as error:
        reading.report(log, error.kind, str(error))
    if journal.cursor.places != before:
        journal.note_cursor()


def _price_list(reading: Reading[Spending]) -> PriceList:
    catalogues: list[tuple[PriceSource, Catalogue]] = []
    for source, path in _catalogue_files(reading.scope):
        is_openrouter = source == "openrouter"
        read = (
            price_catalogues.read_openrouter if is_openrouter else price_catalogues.read_models_dev
        )
        if catalogue := reading.load(path, read):
            catalogues.append((source, catalogue))
    return PriceList(reading.scope.prices, catalogues)


COSTS = Collector("costs", _sources, _read, max_age_s=SESSIONS.max_age_s)
