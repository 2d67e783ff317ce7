"""This machine and the others together. It joins `machines` with `costs`, which uses that one."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.overview import routes
from hermes_watch.features.overview.routes import MachinePage, list_machines

__all__ = ["FEATURE", "MachinePage", "list_machines"]

FEATURE = Feature("overview", routers=[routes.router])
