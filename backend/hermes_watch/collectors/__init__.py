"""One collector per topic. This list drives the watcher, the cache and the status page."""

from typing import Any

from hermes_watch.collectors.base import Collector
from hermes_watch.collectors.benchmarks import BENCHMARKS
from hermes_watch.collectors.conversations.from_ink import INK
from hermes_watch.collectors.conversations.index import CONVERSATIONS
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.cron.jobs import CRON
from hermes_watch.collectors.logs.index import LOGS
from hermes_watch.collectors.memory import MEMORY
from hermes_watch.collectors.memwatch.fleet import MEMWATCH
from hermes_watch.collectors.projects.workspaces import PROJECTS
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.skills import SKILLS
from hermes_watch.collectors.system.gateway import GATEWAY
from hermes_watch.collectors.system.kanban import KANBAN
from hermes_watch.collectors.system.setup import SETUP

COLLECTORS: tuple[Collector[Any], ...] = (
    MEMORY,
    SKILLS,
    SESSIONS,
    CONVERSATIONS,
    INK,
    CRON,
    COSTS,
    PROJECTS,
    MEMWATCH,
    BENCHMARKS,
    LOGS,
    GATEWAY,
    SETUP,
    KANBAN,
)
