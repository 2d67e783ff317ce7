"""This feature shows the results of `hermes-watch profile`."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.benchmarks import routes
from hermes_watch.features.benchmarks.routes import BENCHMARKS

FEATURE = Feature("benchmarks", collectors=[BENCHMARKS], routers=[routes.router])
