"""The HTTP interface: one thin router per topic."""

from hermes_watch.api import (
    benchmarks,
    costs,
    cron,
    memory,
    memwatch,
    processes,
    projects,
    sessions,
    skills,
    socket,
    status,
)

ROUTERS = tuple(
    module.router
    for module in (
        status,
        memory,
        skills,
        sessions,
        cron,
        costs,
        projects,
        memwatch,
        processes,
        benchmarks,
        socket,
    )
)
