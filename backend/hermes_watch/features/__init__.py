"""One folder for each thing that a user sees. A feature uses another only through its exports."""

from hermes_watch.features import (
    activity,
    benchmarks,
    bill,
    conversations,
    costs,
    cron,
    events,
    history,
    logs,
    memory,
    memwatch,
    projects,
    sessions,
    skills,
    system,
    transcripts,
    turns,
)

# After a start, scans are finished in this order.
FEATURES = (
    memory.FEATURE,
    skills.FEATURE,
    sessions.FEATURE,
    conversations.FEATURE,
    cron.FEATURE,
    costs.FEATURE,
    activity.FEATURE,
    turns.FEATURE,
    bill.FEATURE,
    projects.FEATURE,
    memwatch.FEATURE,
    benchmarks.FEATURE,
    logs.FEATURE,
    system.FEATURE,
    history.FEATURE,
    events.FEATURE,
    transcripts.FEATURE,
)
