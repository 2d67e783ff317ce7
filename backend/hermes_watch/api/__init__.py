"""The HTTP interface: one thin router per topic."""

from hermes_watch.api import (
    benchmarks,
    changes,
    conversations,
    costs,
    cron,
    cron_runs,
    docs,
    findings,
    logs,
    memory,
    memwatch,
    metrics,
    processes,
    projects,
    search,
    sessions,
    skills,
    socket,
    status,
    system,
    transcripts,
)

ROUTERS = tuple(
    module.router
    for module in (
        status,
        findings,
        metrics,
        memory,
        skills,
        changes,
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
        system,
        socket,
        docs,
    )
)
