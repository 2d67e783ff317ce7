"""The HTTP interface: one thin router per topic."""

from hermes_watch.api import (
    benchmarks,
    conversations,
    costs,
    cron,
    cron_runs,
    logs,
    memory,
    memwatch,
    processes,
    projects,
    search,
    sessions,
    skills,
    socket,
    status,
    transcripts,
)

ROUTERS = tuple(
    module.router
    for module in (
        status,
        memory,
        skills,
        sessions,
        # First, since a conversation's id can hold a slash.
        transcripts,
        conversations,
        search,
        cron,
        cron_runs,
        costs,
        projects,
        memwatch,
        processes,
        benchmarks,
        logs,
        socket,
    )
)
