"""The demo's plain files, written as Hermes writes them."""

import json
import os
import random
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from hermes_watch.demo import content
from hermes_watch.hermes.memory import SEPARATOR
from hermes_watch.units import DAY_S


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    sibling = path.with_name(f".{path.name}.tmp")
    sibling.write_text(text, encoding="utf-8")
    sibling.replace(path)


def write_json(path: Path, value: object) -> None:
    write(path, json.dumps(value, indent=2))


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def write_memory(profile: Path, name: str, entries: Iterable[str]) -> None:
    write(profile / "memories" / name, SEPARATOR.join(entries))


def append_log(profile: Path, now: float, record: str) -> None:
    """`record` is all that follows the time."""
    at = datetime.fromtimestamp(now, UTC).astimezone()
    line = f"{at:%Y-%m-%d %H:%M:%S},{at.microsecond // 1000:03} {record}\n"
    # This runs for each line of a month, and a text file takes several times as long to open.
    with open(f"{profile}/logs/agent.log", "ab", buffering=0) as log:
        log.write(line.encode())


def append_plugin_line(profile: Path, now: float, **fields: object) -> None:
    line = {"t": now, "utc_offset": time.localtime(now).tm_gmtoff, **fields}
    with (profile / "logs" / "hermes-watch.jsonl").open("a", encoding="utf-8") as log:
        print(json.dumps(line), file=log)


def skill_text(name: str, description: str) -> str:
    header = f"---\nname: {name}\ndescription: {description}\n---\n\n"
    return header + content.SKILL_BODY.format(name=name, description=description)


def write_skills(home: Path, now: float, rng: random.Random) -> None:
    folder = home / "skills"
    named = {skill.folder.split("/")[1]: skill for skill in content.SKILLS}
    for name, skill in named.items():
        write(folder / skill.folder / "SKILL.md", skill_text(name, skill.description))
    # These are two mistakes that Hermes does not report.
    write(folder / "home/tiles/SKILL.md", "---\nname: 2048\ndescription: Play a round.\n---\n")
    write(folder / "scratch/plot-csv/SKILL.md", skill_text("plot-csv", "An earlier draft."))
    usage = {
        name: {
            "use_count": skill.uses,
            "view_count": skill.uses + rng.randrange(4),
            "patch_count": rng.randrange(3),
            "last_used_at": iso(now - 900_000 * rng.random() / skill.uses) if skill.uses else None,
            "created_at": iso(now - rng.uniform(10, 40) * DAY_S),
            "created_by": "agent" if skill.origin == "agent" else None,
        }
        for name, skill in named.items()
        if skill.uses is not None
    }
    write_json(folder / ".usage.json", usage)
    bundled = (name for name, skill in named.items() if skill.origin == "bundled")
    write(folder / ".bundled_manifest", "\n".join(bundled))
    installed = {name: {"install_path": s.folder} for name, s in named.items() if s.origin == "hub"}
    write_json(folder / ".hub" / "lock.json", {"installed": installed})


def use_skill(home: Path, now: float, rng: random.Random) -> None:
    path = home / "skills" / ".usage.json"
    usage = json.loads(path.read_text(encoding="utf-8"))
    record = usage[rng.choice([name for name in usage if usage[name]["use_count"] > 5])]
    record |= {"use_count": record["use_count"] + 1, "last_used_at": iso(now)}
    write_json(path, usage)


def write_repository(path: Path, committed_at: float) -> None:
    branch, subject, dirty = content.REPOSITORIES[path.name]
    write(path / "README.md", f"# {path.name}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": iso(int(committed_at))}
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
    # Without git, the repository stays a plain folder.
    with suppress(OSError):
        for arguments in (["init", "-b", branch], ["add", "."], ["commit", "-m", subject]):
            subprocess.run([*git, *arguments], cwd=path, env=environment, capture_output=True)
    if dirty:
        write(path / "README.md", f"# {path.name}\n\nWork in progress.\n")
