"""Builds the demo's home with a month of past use."""

import math
import os
import random
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import yaml

from hermes_watch.demo import content, files, incidents, jobs, lessons, system
from hermes_watch.demo.database import StateWriter, declare_project
from hermes_watch.demo.tui import Tui
from hermes_watch.demo.turns import DemoContext, DemoConversation, Script
from hermes_watch.features.memwatch.store import Counts, TraceStore
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.units import DAY_S, HOUR_S

DAYS = 30
_MODEL_WEIGHTS = {
    content.MAIN_MODEL: 12,
    content.LARGE_MODEL: 3,
    content.SMALL_MODEL: 4,
    content.LOCAL_MODEL: 1,
}
_CONFIG = {
    "model": {"default": content.MAIN_MODEL, "provider": "anthropic"},
    "fallback_providers": [{"model": content.SMALL_MODEL, "provider": "openai"}],
    "plugins": {"enabled": ["harbour-map"]},
    "approvals": {"timeout": content.APPROVAL_TIMEOUT_S},
    "skills": {"disabled": ["old-deploy"]},
    "mcp_servers": {
        "tide-tables": {"command": content.MCP_SERVER[0], "args": content.MCP_SERVER[1:]}
    },
}
RUN_S = 6 * HOUR_S


def code_folder(home: Path) -> Path:
    return home.parent / "code"


def build_home(home: Path) -> None:
    now, rng = time.time(), random.Random(7)
    work = home / "profiles" / "work"
    files.write(home / "config.yaml", yaml.safe_dump(_CONFIG))
    files.write(work / "config.yaml", yaml.safe_dump({"model": _CONFIG["model"]}))
    system.write_setup(home, now)
    files.write(home / "SOUL.md", content.SOUL)
    files.write_memory(home, "MEMORY.md", content.MEMORIES)
    files.write_memory(home, "USER.md", content.USER_FACTS)
    files.write_memory(work, "MEMORY.md", content.WORK_MEMORIES)
    files.write_skills(home, now, rng)
    for path in home.rglob("*.md"):
        edited_at = now - rng.uniform(0.3, 9) * DAY_S
        os.utime(path, (edited_at, edited_at))
    for name in content.REPOSITORIES:
        files.write_repository(code_folder(home) / name, now - rng.uniform(2, 90) * HOUR_S)
    for name, description in content.PROJECTS.items():
        declare_project(home / "projects.db", name.title(), [code_folder(home) / name], description)
    _past_sessions(home, code_folder(home), content.TASKS, 6, rng)
    _past_sessions(work, code_folder(home), content.WORK_TASKS, 2, rng)
    jobs.tick(home, now)
    _past_traces(home, int(now), rng)


def _past_sessions(
    profile: Path, code: Path, tasks: tuple[content.Task, ...], per_day: int, rng: random.Random
) -> None:
    latest = time.time() - HOUR_S / 2
    at = latest

    def clock() -> float:
        return at

    (profile / "logs").mkdir(exist_ok=True)
    windows = {name: {"context_length": content.WINDOW_TOKENS} for name in content.PRICES}
    files.write_json(profile / "cache" / "openrouter_model_metadata.json", windows)
    week = [
        (rng.uniform(0, 7 * DAY_S), rng.choice(tasks), model, rng.randrange(2, 24))
        for model in rng.choices([*_MODEL_WEIGHTS], [*_MODEL_WEIGHTS.values()], k=per_day * 7)
    ]
    # The weeks are alike, so that what has changed in the last one stands out.
    script = [
        (latest - age_s, task, model, calls)
        for start_s in range(0, DAYS * DAY_S, 7 * DAY_S)
        for within_s, task, model, calls in week
        if (age_s := start_s + within_s) < DAYS * DAY_S
    ]
    if tasks is content.TASKS:
        script.append((latest - 2 * HOUR_S, content.LONG_TASK, content.MAIN_MODEL, 159))
    with closing(StateWriter(profile / "state.db")) as writer, writer.connection:
        writer.connection.execute("BEGIN")
        # Only the default profile has the plugin, so the pages show both cases.
        plugin_since = latest - 2 * DAY_S if tasks is content.TASKS else math.inf
        demo = DemoContext(profile, writer, code, clock, rng, plugin_since)
        # Each script has a start and a longest step. They run in order, so that the log is too.
        scripts: list[tuple[float, float, Script]] = [
            (started, math.inf, _converse(demo, task, model, calls))
            for started, task, model, calls in script
        ]
        if tasks is content.TASKS:
            # Runs follow the time of day. With their own numbers, the rest is the same each time.
            runs, cron = jobs.past_runs(time.time()), replace(demo, rng=random.Random(0))
            scripts += [(run.started_at, 4, jobs.write_run(cron, run)) for run in runs]
            scripts += [
                (latest - lesson.hours_ago * HOUR_S, 9, lessons.learn(demo, lesson))
                for lesson in lessons.PAST
            ]
            scripts += [
                (latest - hours_ago * HOUR_S, math.inf, write(demo))
                for hours_ago, write in incidents.PAST
            ]
        for started, longest_step_s, steps in sorted(scripts, key=lambda each: each[0]):
            at = started
            for seconds in steps:
                at += min(seconds, longest_step_s)


def _converse(demo: DemoContext, task: content.Task, model: str, tool_calls: int) -> Script:
    """Creates the conversation lazily, so that its id holds the time of its first step."""
    yield from DemoConversation(demo, task, model).steps(tool_calls)


def _past_traces(home: Path, now: int, rng: random.Random) -> None:
    leaky = Tui(48211, now - 30 * HOUR_S, leak_mb_per_hour=96)
    leaky.append(home, range(leaky.started_at, leaky.started_at + 3 * HOUR_S), rng)
    slept = Tui(50734, now - 8 * HOUR_S, mounts_rows=True)
    for start_s, end_s in ((0, 3300), (5100, 8400)):
        slept.append(home, range(slept.started_at + start_s, slept.started_at + end_s), rng)


def record_upgrade(state_dir: Path) -> None:
    """Invents samples of two earlier gateways: one before an upgrade, and one that leaks."""
    store, rng, started_at = TraceStore(state_dir), random.Random(0), int(time.time()) - 3 * RUN_S
    for pid, version, leak_mb_per_hour in (40117, "0.16.0", 0), (44630, "0.19.0", 24):
        label = TraceLabel(pid, None, started_at, "gateway", DEFAULT_PROFILE, "hermes", version)
        writer = store.writer(label)
        for age_s in range(0, RUN_S - 60, 20):
            rss_mb = 190 - 70 * math.exp(-age_s / 300) + leak_mb_per_hour * age_s / HOUR_S
            counts = Counts(14 + age_s // 600 % 3, 31 + leak_mb_per_hour * age_s // 1800)
            writer.append(started_at + age_s, round(rng.gauss(rss_mb, 1) * 1024), counts)
        started_at += RUN_S
