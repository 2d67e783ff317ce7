"""What the agent did: each command, file, URL and message, across conversations."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.activity import routes
from hermes_watch.features.activity.checks import CHECK_DELIVERIES
from hermes_watch.features.activity.collector import ACTIVITY
from hermes_watch.features.activity.tables import (
    ACTIVITY_CHANGES,
    ACTIVITY_TABLES,
    ActivityIndex,
    ActivityRow,
    Exchange,
)

__all__ = ["ACTIVITY", "ACTIVITY_CHANGES", "FEATURE", "ActivityIndex", "ActivityRow", "Exchange"]

FEATURE = Feature(
    "activity",
    collectors=[ACTIVITY],
    routers=[routes.router],
    checks=[CHECK_DELIVERIES],
    tables=ACTIVITY_TABLES,
    searched=["activity.target", "activity.error"],
    pages=["activity"],
)
