"""A profile's usage: its log and Hermes's tables, brought into the ledger and reconciled."""

import time
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

from hermes_watch.analysis.costs.clock import offset_in, zone_with
from hermes_watch.analysis.costs.days import Days
from hermes_watch.analysis.costs.prices import PriceList
from hermes_watch.analysis.costs.records import Place, PriceSource
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.costs.books import Chain, Run
from hermes_watch.collectors.costs.ledger import Ledger
from hermes_watch.collectors.costs.scan import Scan, Scanner, scanner_of
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.sources import LogSource, Source, Stamps
from hermes_watch.hermes.catalogues import (
    Prices,
    models_dev_file,
    openrouter_file,
    read_models_dev,
    read_openrouter,
)
from hermes_watch.hermes.clock import configured_zone, system_zone
from hermes_watch.hermes.cron.sessions import read_admitted_jobs
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.model import Model
from hermes_watch.problems import SourceError
from hermes_watch.store.ledger import StoreReplacedError

# Below these, the work takes a second or two and the request waits for it.
LARGE_BYTES = 32 * 2**20
MANY_CHAINS = 2000


class LogClock(Model):
    profile: str
    utc_offset_s: int
    """That of the log's times around its newest call."""
    checked: bool
    """Whether sessions bore it out. If not, it is that of the dashboard's own zone."""


@dataclass(frozen=True, eq=False)
class Spending:
    table: SessionTable | None
    days: Days
    chains: Mapping[str, Chain]
    places: Set[Place]
    job_names: Mapping[str, str]
    """By id, from the titles of its runs."""
    runs: Mapping[str, Sequence[Run]]
    """By job, the oldest first."""
    log_clock: LogClock | None
    log_zone: ZoneInfo | None
    """Hermes's zone, where it names none and its log shows that it is not ours."""
    scan: Scan | None
    """While there is one, the rest is partial."""
    ledger: Ledger


@dataclass(frozen=True)
class _ScanProgress(Source):
    """Of the profile at `path`. As a source, it reaches every answer that draws on costs."""

    scanner: Scanner = field(compare=False)
    is_on_disk = False

    def stamps(self) -> Stamps:
        return {f"{self.path}/{self.scanner.finished} {self.scanner.progress(self.path)}": None}


def _catalogue_files(scope: Scope) -> list[tuple[PriceSource, Path]]:
    profiles = dict.fromkeys([scope.profile, scope.home.default_profile])
    files: list[tuple[PriceSource, Path]] = []
    files += [("openrouter", openrouter_file(each)) for each in profiles]
    files += [("models_dev", models_dev_file(each)) for each in profiles]
    return files


def _sources(scope: Scope) -> list[Source]:
    return [
        *SESSIONS.sources(scope),
        Source(scope.profile.config_file),
        LogSource(scope.profile.agent_log),
        _ScanProgress(scope.profile.path, scanner_of(scope.store)),
        *(Source(path) for _, path in _catalogue_files(scope)),
    ]


def _read(reading: Reading[Spending]) -> Spending:
    previous, scope = reading.previous, reading.scope
    try:
        spending = _answer(reading, previous.ledger if previous else Ledger(scope))
    except StoreReplacedError:
        spending = _answer(reading, Ledger(scope))
    journal, store_path = spending.ledger.journal, scope.store.database.path
    if not spending.scan and (not scanner_of(scope.store).is_on or journal.failure):
        spending.ledger.save()
    if failure := journal.failure:
        message = f"{failure} Costs are counted, but are not kept past Hermes's own records."
        reading.report(store_path, failure.kind, message)
    if journal.damaged_notes:
        reading.report(store_path, "corrupt", "Some of its notes on past sessions are damaged.")
    return spending


def _answer(reading: Reading[Spending], ledger: Ledger) -> Spending:
    scanner = scanner_of(reading.scope.store)
    path, previous = reading.profile.path, reading.previous

    def scan() -> None:
        # The read that follows the scan meets the same problems, and reports them.
        _gather(replace(reading, problems=[], last_good=dict(reading.last_good)), ledger)
        ledger.reconcile()
        ledger.save()

    is_new = not previous or previous.ledger is not ledger
    if is_new and scanner.is_on and _is_large(reading.scope):
        scanner.start(path, scan, lambda: ledger.progress)
    if progress := scanner.wait(path):
        return _spending(reading, ledger, progress)
    _gather(reading, ledger)
    if scanner.is_on and len(ledger.books.due) > MANY_CHAINS:
        scanner.start(path, scan, lambda: ledger.progress)
        return _spending(reading, ledger, scanner.wait(path))
    changed = ledger.reconcile(reading.progress)
    if previous and not (is_new or changed or previous.scan) and previous.table == ledger.table:
        return previous
    return _spending(reading, ledger, None)


def _is_large(scope: Scope) -> bool:
    profile = scope.profile
    files: list[str | Path] = [
        profile.state_db,
        scope.store.database.path,
        *LogSource(profile.agent_log).members(),
    ]
    return sum(found.size for found in map(stamp, files) if found) > LARGE_BYTES


def _gather(reading: Reading[Spending], ledger: Ledger) -> None:
    """Brings the journal up to date, and finds the chains that are due."""
    journal, profile = ledger.journal, reading.profile
    zones = [system_zone(), *filter(None, [configured_zone(reading.config())])]
    prices, table = _price_list(reading), reading.use(SESSIONS)
    ledger.look(
        table,
        time.time(),
        lambda: reading.load(profile.state_db, read_admitted_jobs) or {},
        reload=reading.thorough
        or bool(journal.failure)
        or not scanner_of(reading.scope.store).is_on,
        prices=prices,
        zones=zones,
    )

    @cache
    def other_owner(session_id: str) -> Path | None:
        """A gateway that serves several profiles logs all their calls in its own."""
        for other in reading.scope.home.profiles():
            table = reading.collect(SESSIONS, other).value if other != profile else None
            if table and session_id in table.rows:
                return other.path
        return None

    try:
        ledger.read_log(profile.agent_log, other_owner)
    except SourceError as error:
        reading.report(profile.agent_log, error.kind, str(error))
    ledger.books.find_due(prices, zones)


def _spending(reading: Reading[Spending], ledger: Ledger, scan: Scan | None) -> Spending:
    books, clock, log_zone = ledger.books, None, None
    if books.last_logged:
        wall_s, offset_s = books.last_logged
        checked = books.clock_is_checked
        clock = LogClock(profile=reading.profile.name, utc_offset_s=offset_s, checked=checked)
        if not books.zone_is_named and offset_s != offset_in(system_zone(), wall_s):
            log_zone = zone_with(offset_s, wall_s)
    # The days first: a scan can go on meanwhile, and it adds to the others before them.
    days = books.days
    return Spending(
        ledger.table,
        days,
        books.chains,
        books.places,
        books.job_names,
        books.runs,
        clock,
        log_zone,
        scan,
        ledger,
    )


def _price_list(reading: Reading[Spending]) -> PriceList:
    catalogues: list[tuple[PriceSource, Prices]] = []
    for source, path in _catalogue_files(reading.scope):
        read = read_openrouter if source == "openrouter" else read_models_dev
        if (catalogue := reading.load(path, read)) and catalogue.prices:
            catalogues.append((source, catalogue.prices))
    return PriceList(reading.scope.prices, catalogues)


COSTS = Collector("costs", _sources, _read, max_age_s=SESSIONS.max_age_s)
