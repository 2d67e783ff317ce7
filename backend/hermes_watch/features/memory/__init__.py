"""This feature shows what the agent remembers."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.memory import routes
from hermes_watch.features.memory.checks import CHECK_MEMORY
from hermes_watch.features.memory.collector import MEMORY, memory_files

__all__ = ["FEATURE", "memory_files"]

FEATURE = Feature(
    "memory", collectors=[MEMORY], routers=[routes.router], checks=[CHECK_MEMORY], pages=["memory"]
)
