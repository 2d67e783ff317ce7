"""Each profile's log: its records, their repeats, and the events that other features ask for."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.logs import routes
from hermes_watch.features.logs.checks import CHECK_LOG_ERRORS
from hermes_watch.features.logs.collector import AGENT_LOG, ERROR_LOG, LOGS, PLUGIN_LOG
from hermes_watch.features.logs.health import MOST_TIMES, FailureLimits, Failures, LogHealth
from hermes_watch.features.logs.query import LogFilter, LogQuery, as_records, querying_logs
from hermes_watch.features.logs.tables import (
    LOG_CHANGES,
    LOG_TABLES,
    LOGGED_CALLS,
    LoggedEvents,
    SizeEvent,
)

__all__ = [
    "AGENT_LOG",
    "FEATURE",
    "LOGGED_CALLS",
    "LOGS",
    "LOG_CHANGES",
    "MOST_TIMES",
    "PLUGIN_LOG",
    "FailureLimits",
    "Failures",
    "LogFilter",
    "LogHealth",
    "LogQuery",
    "LoggedEvents",
    "SizeEvent",
    "as_records",
    "querying_logs",
]

FEATURE = Feature(
    "logs",
    collectors=[AGENT_LOG, ERROR_LOG, PLUGIN_LOG, LOGS],
    routers=[routes.router],
    checks=[CHECK_LOG_ERRORS],
    tables=LOG_TABLES,
    pages=["logs"],
)
