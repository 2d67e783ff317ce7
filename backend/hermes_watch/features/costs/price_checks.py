"""Stored costs that cannot be right, and configured prices that apply to nothing."""

from collections import Counter
from collections.abc import Iterator

from pydantic import Field

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.index import Tables
from hermes_watch.core.model import Model, Section
from hermes_watch.core.wording import dollars, link, plural
from hermes_watch.features.costs.collector import COSTS
from hermes_watch.features.costs.statement import UnmatchedPrice, unmatched_prices
from hermes_watch.features.costs.tables import CHAIN_DAYS, UNKNOWN_KEY
from hermes_watch.features.costs.totals import CostTotals
from hermes_watch.units import DAY_S

# An older row is no longer in any budget.
_RECENT_S = 31 * DAY_S


class AbsurdCostFacts(Model):
    model: str
    session_id: str = Field(description="The first session of the newest such conversation.")
    stored_usd: float = Field(description="What Hermes stored for that one, up to 1e18.")
    total_tokens: int
    is_repriced: bool = Field(description="If not, it counts as unpriced.")
    others: int = Field(description="How many more conversations have such a cost for this model.")


def absurd_costs(tables: Tables, profile: str, now: float) -> Iterator[Finding]:
    """There is one finding for each model, which names the newest such conversation."""
    rows = tables.rows(
        "SELECT coalesce(model, ?), chain, conversation, max(at), total(replaced_usd), "
        "total(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens), "
        f"max(pricing != 'unpriced') FROM {CHAIN_DAYS} INDEXED BY absurd_costs "
        "WHERE profile = ? AND stored = 'absurd' GROUP BY 1, 2 ORDER BY 4, 2",
        *(UNKNOWN_KEY, profile),
    )
    counts, newest = Counter(row[0] for row in rows), {row[0]: row for row in rows}
    for model, chain, conversation, at, usd, tokens, is_repriced in newest.values():
        is_old, others = now - at > _RECENT_S, counts[model] - 1
        # With no tokens, they are in a sound usage row, which has its own cost.
        is_mended = bool(is_repriced or not tokens)
        if is_old and is_mended:
            continue
        shown = dollars(usd) if usd < 1e9 else "over a billion dollars"
        used = f"{tokens:,.0f} tokens of {model}" if tokens else model
        outcome = "is priced again" if is_mended else "counts as unpriced"
        yield Finding(
            id=identify("absurd_cost", profile, model),
            kind="absurd_cost",
            severity="info" if is_mended or is_old else "warning",
            profile=profile,
            subject=model,
            message=f"Hermes stored {shown} for {used} in session {chain}. Its price is wrong "
            f"or the row is damaged, so it {outcome}."
            + f" The same goes for {plural(others, 'other')}."
            * bool(others),
            facts=AbsurdCostFacts(
                model=model,
                session_id=chain,
                stored_usd=usd,
                total_tokens=int(tokens),
                is_repriced=is_mended,
                others=others,
            ),
            link=link("costs", conversation=conversation, profile=profile),
            fix="Make sure that the model's true rates are under [prices] in the config.",
        )


def unmatched_sentence(price: UnmatchedPrice) -> str:
    nearest = f" The nearest name is {price.nearest}." if price.nearest else ""
    return f"The price for {price.name} matches no model that has been used.{nearest}"


def unmatched_price(price: UnmatchedPrice) -> Finding:
    return Finding(
        id=identify("unmatched_price", None, price.name),
        kind="unmatched_price",
        severity="info",
        profile=None,
        subject=price.name,
        message=unmatched_sentence(price),
        facts=price,
        link=link("costs"),
        fix="Correct its name under [prices] in the config, or remove it.",
    )


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    core, results = context.core, context.use(COSTS)
    zone = core.zone(None)
    with core.index.reading() as tables:
        for each in results:
            yield from absurd_costs(tables, each.profile.name, context.now.timestamp())
        yield from map(unmatched_price, unmatched_prices(CostTotals(tables, results, zone)))


CHECK_PRICES = Check(
    "prices",
    _check,
    [
        Kind("absurd_cost", AbsurdCostFacts, rank=195),
        Kind("unmatched_price", UnmatchedPrice, rank=205),
    ],
    uses=[COSTS],
    limits=Section,
    least_gap_s=30,
    every_s=600,
)
