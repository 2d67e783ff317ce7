"""What the agent has spent.

`facts` keeps the calls and sessions that we have seen, `reconcile` turns them into dated and priced
entries, `ledger` keeps those entries in the index, and `totals` adds them up.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.costs import routes
from hermes_watch.features.costs.cache_use import EARLY_COMPACTION_TOKENS
from hermes_watch.features.costs.call_rates import CacheMiss, RatedCall, rated_calls, rated_usage
from hermes_watch.features.costs.calls import ConversationCosts, PricedCall, ledger_figure
from hermes_watch.features.costs.causes import Cause, measure_of
from hermes_watch.features.costs.change import ChangePart, Comparison, CostChange, bounds_of
from hermes_watch.features.costs.checks import CHECK_BUDGETS, CHECK_SPEND
from hermes_watch.features.costs.collector import COSTS, COUNT_COSTS, JOB_NAMES
from hermes_watch.features.costs.facts import FACT_TABLES, USAGE_CHANGES, USAGE_FACTS
from hermes_watch.features.costs.kept_sessions import KEPT_SESSIONS
from hermes_watch.features.costs.outlook import MONTH_DAYS, SpendSum, spend_with, typical_month
from hermes_watch.features.costs.price_checks import CHECK_PRICES
from hermes_watch.features.costs.price_sources import COST_SETTINGS
from hermes_watch.features.costs.rates import RatedUsage, TokenRates
from hermes_watch.features.costs.records import KeptSession
from hermes_watch.features.costs.report import Scanned, Workload, querying_costs, scanned
from hermes_watch.features.costs.routes import WhereArg
from hermes_watch.features.costs.runs import CountedRuns
from hermes_watch.features.costs.shares import apportion
from hermes_watch.features.costs.tables import COST_CHANGES, LEDGER_TABLES
from hermes_watch.features.costs.totals import CostTotals, Dimension, Group, Priced, UsedChain

__all__ = [
    "COSTS",
    "COST_CHANGES",
    "EARLY_COMPACTION_TOKENS",
    "FEATURE",
    "MONTH_DAYS",
    "USAGE_CHANGES",
    "CacheMiss",
    "Cause",
    "ChangePart",
    "Comparison",
    "ConversationCosts",
    "CostChange",
    "CostTotals",
    "CountedRuns",
    "Dimension",
    "Group",
    "KeptSession",
    "Priced",
    "PricedCall",
    "RatedCall",
    "RatedUsage",
    "Scanned",
    "SpendSum",
    "TokenRates",
    "UsedChain",
    "WhereArg",
    "Workload",
    "apportion",
    "bounds_of",
    "ledger_figure",
    "measure_of",
    "querying_costs",
    "rated_calls",
    "rated_usage",
    "scanned",
    "spend_with",
    "typical_month",
]

FEATURE = Feature(
    "costs",
    collectors=[KEPT_SESSIONS, COST_SETTINGS, COSTS, JOB_NAMES],
    routers=[routes.router],
    checks=[CHECK_BUDGETS, CHECK_SPEND, CHECK_PRICES],
    jobs=[COUNT_COSTS],
    tables=FACT_TABLES + LEDGER_TABLES,
    facts=USAGE_FACTS,
    pages=["costs"],
    clock=COSTS,
)
