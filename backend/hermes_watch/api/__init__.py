"""The HTTP interface: one thin router per topic."""

from hermes_watch.api import (
    costs,
    cron,
    memory,
    memwatch,
    projects,
    sessions,
    skills,
    socket,
    status,
)

ROUTERS = tuple(
    module.router
    for module in (status, memory, skills, sessions, cron, costs, projects, memwatch, socket)
)
