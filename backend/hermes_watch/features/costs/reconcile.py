"""One compaction chain's usage as entries, each with a time and, where there is one, a cost."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hermes_watch.features.costs.dating import date_unlogged
from hermes_watch.features.costs.matching import RunningSum, match, task_of
from hermes_watch.features.costs.prices import USUAL_RATES, Price, PriceList, Route, is_absurd
from hermes_watch.features.costs.records import (
    NO_CACHE_USE,
    Basis,
    Batch,
    CostEntry,
    KeptSession,
    Origin,
    Owner,
    PriceSource,
    UsagePoint,
)
from hermes_watch.features.costs.shares import apportion
from hermes_watch.features.costs.spending import beyond
from hermes_watch.hermes.cron.sessions import job_in_id
from hermes_watch.hermes.sessions.usage import SUBSCRIPTION_PROVIDERS, Counters, Pricing, UsagePart

PROPORTIONS = Price("hermes", lambda _: ((0, USUAL_RATES),))
_EXPLAINED_SHARE = 0.95
_SOURCES: dict[Pricing, PriceSource] = {
    "billed": "provider", "priced": "hermes", "partly_priced": "hermes",
}  # fmt: skip


@dataclass(frozen=True)
class Reconciler:
    prices: PriceList
    origin: Callable[[KeptSession | None, str], Origin]
    """This gives the origin of a session's part, or with None that of a call in no session."""
    marks: Callable[[KeptSession, str], Sequence[UsagePoint]]

    def entries(
        self,
        sessions: Sequence[KeptSession],
        batches: Sequence[Batch],
        time_of: Callable[[Batch], float],
    ) -> list[CostEntry]:
        sums, missed = match(sessions, batches)
        untimed = {id(batch) for batch in batches}

        def logged(batch: Batch, counters: Counters, basis: Basis, owner: Owner) -> CostEntry:
            at = time_of(batch)
            # A batch can be divided between sums. Its latencies and its cache use count once.
            is_first = id(batch) in untimed
            latencies, cache = (batch.latencies_s, batch.cache) if is_first else ((), NO_CACHE_USE)
            untimed.discard(id(batch))
            labels = batch.model, batch.provider, task_of(batch), owner
            return CostEntry(at, counters, basis, *labels, latencies, batch.first_wall_s, 0, cache)

        entries: list[CostEntry] = []
        for each in sums:
            entries += self._recorded(each, logged)
        by_id = {session.id: session for session in sessions}
        by_model: dict[str | None, Counters] = defaultdict(Counters)
        for each in sums:
            by_model[each.part.model] = by_model[each.part.model].plus(each.part.counters)
        included = {each.part.provider for each in sums if each.part.pricing == "included"}
        for batch, counters in missed:
            session = by_id.get(batch.session_id)
            owner = owner_of(session) if session else _stray_owner(batch.session_id)
            subscribed = batch.provider in (*SUBSCRIPTION_PROVIDERS, *included)
            if not batch.writes_known:
                counters = _with_writes(counters, by_model[batch.model])
            pricing: Pricing = "included" if subscribed else "unpriced"
            basis = Basis(pricing, None, "logged", self.origin(None, ""))
            entries += self._priced(logged(batch, counters, basis, owner), batch.counters)
        return entries

    def _recorded(
        self, each: RunningSum, logged: Callable[[Batch, Counters, Basis, Owner], CostEntry]
    ) -> Iterator[CostEntry]:
        session, part = each.session, each.part
        owner, origin = owner_of(session), self.origin(session, each.key)
        *found, (unlogged, pricing) = self._with_costs(each)
        dated, entries = [], []
        for (batch, _), (counters, found_pricing) in zip(each.found, found, strict=True):
            basis = Basis(found_pricing, _SOURCES.get(found_pricing), "logged", origin)
            entry = logged(batch, counters, basis, owner)
            dated.append((entry.at or 0, counters))
            entries.append((entry, batch.counters))
        marks = self.marks(session, each.key) if any(unlogged) else ()
        provider = _provider_of(part, session)
        for at, counters, dating in date_unlogged(session, part, unlogged, sorted(dated), marks):
            basis = Basis(pricing, _SOURCES.get(pricing), dating, origin)
            entry = CostEntry(at, counters, basis, part.model, provider, part.task, owner)
            entries.append((entry, unlogged))
        for entry, calls in _marking_erased(each, entries):
            yield from self._priced(self._checked(entry, each), calls)

    def _with_costs(self, each: RunningSum) -> list[tuple[Counters, Pricing]]:
        """Divides Hermes's cost between the sum's shares."""
        part, shares = each.part, each.shares()
        cost_usd, pricing = part.counters.cost_usd, part.pricing
        if not each.found:
            return [(part.counters, pricing)]
        if not cost_usd:
            return [(share, pricing) for share in shares]
        routes = [(batch.model, batch.provider) for batch, _ in each.found]
        routes.append((part.model, part.provider))
        used = {route for route, share in zip(routes, shares, strict=True) if any(share)}
        mixed = len({model for model, _ in used}) > 1
        if mixed and pricing == "partly_priced":
            # The status describes the last call, so Hermes had no price for that model.
            last = max((batch for batch, _ in each.found), key=lambda batch: batch.last_wall_s)
            used.discard((last.model, last.provider))
            pricing = "priced"

        def weigh(prices: dict[Route, Price]) -> list[float]:
            return [
                prices[route].apply(share, part.last_seen, share)[0].cost_usd
                if route in prices
                else 0
                for route, share in zip(routes, shares, strict=True)
            ]

        look_up = self.prices.find if mixed else self.prices.from_config
        prices = {route: price for route in used if (price := look_up(*route))}
        weights = weigh(prices)
        # Where the models with a price account for the cost, Hermes had none for the others.
        needed_usd = 0 if len(prices) == len(used) else cost_usd * _EXPLAINED_SHARE
        if sum(weights) <= needed_usd:
            weights = weigh(prices := dict.fromkeys(used, PROPORTIONS))
        if not (whole := sum(weights)):
            rest = shares.pop()._replace(cost_usd=cost_usd)
            return [(share, part.pricing) for share in (*shares, rest)]
        return [
            (Counters._make([*share[:-1], cost_usd * (weight / whole)]), pricing)
            if route in prices
            else (share, "unpriced")
            for route, share, weight in zip(routes, shares, weights, strict=True)
        ]

    def _checked(self, entry: CostEntry, each: RunningSum) -> CostEntry:
        """Sets Hermes's cost aside if it is absurd, or is an estimate that we know better."""
        whole, basis = each.part.counters, entry.basis
        # Only a usage row is sure to hold the calls of one provider.
        is_subscribed = each.part.row_of and entry.provider in SUBSCRIPTION_PROVIDERS
        if is_absurd(whole.cost_usd, whole.total_tokens or each.session.total_tokens):
            basis = basis._replace(stored="absurd")
        elif basis.price_source == "hermes" and (
            is_subscribed or self.prices.from_config(entry.model, entry.provider)
        ):
            basis = basis._replace(stored="overridden")
        else:
            return entry
        return entry._replace(
            counters=entry.counters._replace(cost_usd=0.0),
            basis=basis._replace(pricing="unpriced", price_source=None),
            replaced_usd=entry.counters.cost_usd,
        )

    def _priced(self, entry: CostEntry, calls: Counters) -> Sequence[CostEntry]:
        if entry.basis.price_source:
            return [entry]
        is_included = entry.basis.pricing == "included" or entry.provider in SUBSCRIPTION_PROVIDERS
        if is_included and not self.prices.names_provider(entry.model, entry.provider):
            return [entry._replace(basis=entry.basis._replace(pricing="included"))]
        if not (price := self.prices.find(entry.model, entry.provider)):
            return [entry]
        priced, unpriced = price.apply(entry.counters, entry.at, calls)
        basis = entry.basis._replace(pricing="priced", price_source=price.source)
        rest = entry._replace(counters=unpriced, latencies_s=(), replaced_usd=0, cache=NO_CACHE_USE)
        return [entry._replace(counters=priced, basis=basis), *[rest] * any(unpriced)]


def _marking_erased(
    each: RunningSum, entries: list[tuple[CostEntry, Counters]]
) -> Iterator[tuple[CostEntry, Counters]]:
    """What a restore has taken out of Hermes's sum counts as pruned. The newest entries bear it."""
    session = each.session
    erased = None if session.recorded is None else beyond(session.parts, session.recorded)
    if not erased or each.key not in erased:
        yield from entries
        return
    left = erased[each.key].counters
    for entry, calls in sorted(entries, key=lambda pair: -(pair[0].at or 0)):
        share = Counters._make(map(min, entry.counters, left))
        left, rest = left.minus(share), entry.counters.minus(share)
        if any(rest):
            yield entry._replace(counters=rest), calls
        if any(share):
            basis = entry.basis._replace(origin="pruned")
            latencies_s = () if any(rest) else entry.latencies_s
            yield entry._replace(counters=share, basis=basis, latencies_s=latencies_s), calls


def _provider_of(part: UsagePart, session: KeptSession) -> str | None:
    """A side task on the conversation's own model says "auto", also where a plan covers it."""
    alike = (each.provider for each in session.parts.values() if each.model == part.model)
    plans = (name for name in alike if part.provider == "auto" and name in SUBSCRIPTION_PROVIDERS)
    return next(plans, part.provider)


def owner_of(session: KeptSession) -> Owner:
    is_subagent = session.chain_id != session.conversation_id
    return Owner(
        session.source, session.conversation_id, is_subagent, session.cron_job, session.place
    )


def _stray_owner(session_id: str) -> Owner:
    job = job_in_id(session_id)
    return Owner("cron" if job else None, session_id or None, False, job, (None, None))


def _with_writes(counters: Counters, like: Counters) -> Counters:
    """The log hides cache writes in the input, so they get the share that they have in `like`."""
    fresh, written = apportion(counters.input_tokens, [like.input_tokens, like.cache_write_tokens])
    return counters._replace(input_tokens=fresh, cache_write_tokens=written)
