"""The HTTP interface: one thin router per topic."""

from hermes_watch.api import (
    benchmarks,
    conversations,
    costs,
    cron,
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
        costs,
        projects,
        memwatch,
        processes,
        benchmarks,
        logs,
        socket,
    )
)
