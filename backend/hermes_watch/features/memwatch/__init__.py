"""This feature shows memory traces, and the processes that they measure."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.memwatch import process_routes, routes
from hermes_watch.features.memwatch.checks import CHECK_PROCESSES
from hermes_watch.features.memwatch.collector import MEMWATCH
from hermes_watch.features.memwatch.sampler import SAMPLE_PROCESSES

FEATURE = Feature(
    "memwatch",
    collectors=[MEMWATCH],
    routers=[routes.router, process_routes.router],
    checks=[CHECK_PROCESSES],
    jobs=[SAMPLE_PROCESSES],
    pages=["processes"],
)
