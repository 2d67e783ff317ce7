"""The prices that come with genai-prices. Its updater, which would go online, is never started."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from hermes_watch.hermes.catalogues import Rates, Tiers
from hermes_watch.hermes.clock import SLOT_S


@lru_cache(maxsize=256)
def bundled_tiers(provider: str, model: str) -> Callable[[float | None], Tiers] | None:
    """Returns a model's rates by time. They are copied out, as the library takes 0.5 ms a sum."""
    # Loading the data takes half a second and 13 MB, and most homes never need it.
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, listed = get_snapshot().find_provider_model(model, None, provider, None)
    except LookupError:
        return None

    @lru_cache(maxsize=256)
    def in_slot(slot: float | None) -> Tiers:
        moment = datetime.now(UTC) if slot is None else datetime.fromtimestamp(slot * SLOT_S, UTC)
        return _tiers(listed.get_prices(moment))

    # A model that is listed with no rates may be free, or sold only by subscription.
    if in_slot(None)[0][1].input is None:
        return None
    return lambda at: in_slot(at and max(at, 0) // SLOT_S)


def _tiers(price: object) -> Tiers:
    given = {kind: getattr(price, f"{kind}_mtok", None) for kind in Rates._fields}
    # In this library a cached token with no rate of its own is an input token.
    for kind in "cache_read", "cache_write":
        given[kind] = given["input"] if given[kind] is None else given[kind]
    starts = {tier.start for rate in given.values() for tier in getattr(rate, "tiers", ())}
    return tuple(
        (start, Rates._make(_rate_above(rate, start) for rate in given.values()))
        for start in sorted({0, *starts})
    )


def _rate_above(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1]
    return None if rate is None else float(rate)
