"""Writing homes, and looking at what is in them."""

import hashlib
import json
import os
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from hermes_watch.demo.files import iso, write, write_json

CHECKOUT = Path(__file__).parents[2]
LIST_ROUTES = (
    "memory",
    "skills",
    "sessions",
    "conversations",
    "cron",
    "costs",
    "projects",
    "memwatch",
)


def epoch_s(text):
    return datetime.fromisoformat(text).timestamp()


def at(text):
    return epoch_s(f"{text}+00:00")


def write_skill(home, folder, header=None, body="Steps."):
    header = header or f"name: {Path(folder).name}\ndescription: Does a thing."
    write(home / "skills" / folder / "SKILL.md", f"---\n{header}\n---\n{body}\n")


def job(name, due_in_s=600, **fields):
    return {
        "id": name,
        "name": name,
        "schedule": {"kind": "interval", "minutes": 30, "display": "every 30m"},
        "next_run_at": iso(time.time() + due_in_s),
    } | fields


def write_jobs(home, *jobs):
    write_json(home / "cron" / "jobs.json", {"jobs": jobs})


def append_trace(home, trace_id, samples):
    """Samples are (t, rss_kb), or whole lines as dicts."""
    path = home / "logs" / "memwatch" / f"{trace_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for sample in samples:
            line = sample if isinstance(sample, dict) else {"t": sample[0], "rss_kb": sample[1]}
            file.write(json.dumps(line) + "\n")
    return path


def log_line(session_id, message, when="2026-01-05 12:00:00", level="INFO"):
    return f"{when},000 {level} [{session_id}] agent.conversation_loop: {message}\n"


def append_log(home, *lines):
    (home / "logs").mkdir(exist_ok=True)
    with (home / "logs/agent.log").open("a") as file:
        file.writelines(lines)


def git(repository, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", repository, *identity, *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def make_repository(path):
    write(path / "README.md", "# Hello\n")
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Say hello"]):
        git(path, *arguments)
    return path


def fingerprint(folder):
    """Each name, and each file's content and time."""
    return {
        path: path.is_file() and (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime)
        for path in folder.rglob("*")
    }


def reference_material(name):
    """Homes recorded from the real Hermes hold its prompt text, so they are not in git."""
    path = Path(os.environ.get("REFERENCE_DATA", CHECKOUT.parent / "shared"), name)
    if not path.exists():
        pytest.skip(f"Needs {name} in the folder that REFERENCE_DATA names.")
    return path
