"""What the agent has spent.

`facts` keeps the calls and sessions that we have seen, `reconcile` turns them into dated and priced
entries, `ledger` keeps those entries in the index, and `totals` adds them up.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.costs import routes
from hermes_watch.features.costs.calls import ConversationCosts, PricedCall, ledger_figure
from hermes_watch.features.costs.checks import CHECK_BUDGETS, CHECK_SPEND
from hermes_watch.features.costs.collector import COSTS, COUNT_COSTS, JOB_NAMES
from hermes_watch.features.costs.facts import FACT_TABLES, USAGE_FACTS
from hermes_watch.features.costs.kept_sessions import KEPT_SESSIONS
from hermes_watch.features.costs.price_checks import CHECK_PRICES
from hermes_watch.features.costs.report import Scanned, querying_costs, scanned
from hermes_watch.features.costs.runs import CountedRuns
from hermes_watch.features.costs.tables import COST_CHANGES, LEDGER_TABLES
from hermes_watch.features.costs.totals import CostTotals, Group, Priced

__all__ = [
    "COSTS",
    "COST_CHANGES",
    "FEATURE",
    "ConversationCosts",
    "CostTotals",
    "CountedRuns",
    "Group",
    "Priced",
    "PricedCall",
    "Scanned",
    "ledger_figure",
    "querying_costs",
    "scanned",
]

FEATURE = Feature(
    "costs",
    collectors=[KEPT_SESSIONS, COSTS, JOB_NAMES],
    routers=[routes.router],
    checks=[CHECK_BUDGETS, CHECK_SPEND, CHECK_PRICES],
    jobs=[COUNT_COSTS],
    tables=FACT_TABLES + LEDGER_TABLES,
    facts=USAGE_FACTS,
    pages=["costs"],
    clock=COSTS,
)
