"""Cron jobs, their scheduler and their past runs."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.cron import job_costs, routes
from hermes_watch.features.cron.checks import CHECK_CRON
from hermes_watch.features.cron.collector import JOINED_JOBS
from hermes_watch.features.cron.jobs import CRON
from hermes_watch.features.cron.records import CRON_RECORDS, CronRecords
from hermes_watch.features.cron.run_checks import CHECK_RUNS

__all__ = ["CRON", "CRON_RECORDS", "FEATURE", "JOINED_JOBS", "CronRecords"]

FEATURE = Feature(
    "cron",
    collectors=[CRON, CRON_RECORDS, JOINED_JOBS],
    routers=[routes.router, job_costs.router],
    checks=[CHECK_CRON, CHECK_RUNS],
    pages=["cron"],
)
