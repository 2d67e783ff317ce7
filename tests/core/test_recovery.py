"""Every source is damaged in each way and then mended, under one server that is never restarted."""

import os
import shutil
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import NamedTuple

import psutil
import pytest

from tests.support.confined import bound_by_permissions
from tests.support.full_home import build_full_home
from tests.support.routes import every_request
from tests.support.server import eventually, run_server

pytestmark = pytest.mark.slow


class Shown(NamedTuple):
    """Where a source shows: a route, and the way to a value in its answer."""

    route: str
    way: str

    def pick(self, answer):
        values = [answer]
        for key in self.way.split("."):
            values = [value[key] for value in values if value]
            values = [each for v in values for each in (v if isinstance(v, list) else [v])]
        return values


FILES = {
    "state.db": Shown("sessions", "items.input_tokens"),
    "projects.db": Shown("projects", "items.name"),
    "kanban.db": Shown("system", "boards.tasks"),
    "cron/executions.db": Shown("cron/runs?job=gone", "items.id"),
    "config.yaml": Shown("memory", "items.limit"),
    "SOUL.md": Shown("memory", "souls.text"),
    "memories/MEMORY.md": Shown("memory", "items.entries"),
    "skills/.usage.json": Shown("skills", "items.use_count"),
    "skills/.bundled_manifest": Shown("skills", "items.origin"),
    "skills/.hub/lock.json": Shown("skills", "items.origin"),
    "cron/jobs.json": Shown("cron", "items.name"),
    "cron/ticker_heartbeat": Shown("cron", "schedulers.heartbeat_at"),
    "cron/output/*/*.md": Shown("cron/runs", "items.summary"),
    "gateway_state.json": Shown("system", "items.gateway.exit_reason"),
    "state/gateway.heartbeat": Shown("system", "items.gateway.heartbeat_at"),
    "auth.json": Shown("system", "items.providers.state"),
    "plugins/weather/plugin.yaml": Shown("system", "items.plugins.version"),
    "models_dev_cache.json": Shown("costs", "priced_by"),
    "cache/openrouter_model_metadata.json": Shown(
        "conversations?source=cli", "items.window_tokens"
    ),
    "context_length_cache.yaml": Shown("conversations?source=cli", "items.window_tokens"),
    "sessions/sessions.json": Shown("conversations?source=cli", "items.context_tokens"),
    "logs/agent.log": Shown("logs", "items.message"),
    "logs/errors.log": Shown("logs", "items.message"),
    "logs/memwatch/tui-1.jsonl": Shown("memwatch?live=false", "items.samples"),
    "../ink/note.jsonl": Shown("conversations", "items.id"),
}
FOLDERS = {
    "memories": FILES["memories/MEMORY.md"],
    "skills": Shown("skills", "items.description"),
    "cron": FILES["cron/jobs.json"],
    "plugins": FILES["plugins/weather/plugin.yaml"],
    "logs": FILES["logs/memwatch/tui-1.jsonl"],
    "../ink": FILES["../ink/note.jsonl"],
}
SKILL = {"skills/*/*/SKILL.md": FOLDERS["skills"]}
ALL = {*FILES}
DATABASES = {name for name in FILES if name.endswith(".db")}
JSON = {name for name in FILES if name.endswith((".json", ".heartbeat"))}
YAML = {name for name in FILES if name.endswith(".yaml")}
# Their text stays on disk, so none is left to show. Any bytes are a valid log.
LOGS = {"logs/agent.log", "logs/errors.log"}
# A file that is rewritten as other lines is taken for a new trace or transcript.
LINES = {"logs/memwatch/tui-1.jsonl", "../ink/note.jsonl"}
TICK = "cron/ticker_heartbeat"

# How the bad file is made from the good one, and the sources in which that can be told.
DAMAGES = {
    "missing": (lambda path, good: None, {"state.db"}),
    "empty": (lambda path, good: path.touch(), {"state.db", TICK, *JSON}),
    "torn": (lambda path, good: path.write_bytes(good[: len(good) // 2]), DATABASES | JSON),
    "corrupt": (lambda path, good: path.write_bytes(b"\xff\xfe\x00 no\n" * 900), ALL - LOGS),
    "wrong value": (lambda path, good: path.write_text('"text"\n'), {TICK, *JSON, *YAML}),
    "unreadable": (lambda path, good: path.touch(0), ALL),
    "folder": (lambda path, good: path.mkdir(), ALL),
    "pipe": (lambda path, good: os.mkfifo(path), ALL),
    "link loop": (lambda path, good: path.symlink_to(path), ALL),
}


class Scene:
    def __init__(self, server, home, log):
        self.server, self.home, self.log = server, home, log
        self.paths = {name: max(home.glob(name)).resolve() for name in FILES | FOLDERS | SKILL}
        self.urls = [urls[0] for urls in every_request(server.http).values() if urls]
        self.good = {name: shown for name, (shown, _) in self.look(FILES | FOLDERS | SKILL).items()}
        assert all(map(any, self.good.values()))

    def look(self, sources):
        """For each source, what is shown of it and the problems that name it."""
        get = cache(lambda route: self.server.http.get(f"/api/{route}").raise_for_status().json())
        return {
            name: (
                shown.pick(answer := get(shown.route)),
                [
                    problem
                    for problem in answer["problems"]
                    if (self.home / problem["source"]).is_relative_to(self.paths[name])
                ],
            )
            for name, shown in sources.items()
        }

    @contextmanager
    def damaged(self, sources, damage):
        aside = {
            self.paths[name]: self.home.with_name(f"aside-{n}") for n, name in enumerate(sources)
        }
        with self._at_once():
            for path, good in aside.items():
                path.rename(good)
                damage(path, good.is_file() and good.read_bytes())
        try:
            yield self.look(sources)
            assert [url for url in self.urls if self.server.http.get(url).status_code == 500] == []
        finally:
            with self._at_once():
                for path, good in aside.items():
                    path.rmdir() if os.path.isdir(path) else path.unlink(missing_ok=True)
                    (shutil.copytree if good.is_dir() else shutil.copy2)(good, path)
                    shutil.rmtree(good) if good.is_dir() else good.unlink()
        self.assert_recovered()

    def assert_recovered(self):
        assert self.look(FILES | FOLDERS | SKILL) == {n: (g, []) for n, g in self.good.items()}
        assert self.log.read_text() == ""

    def faults(self, seen, named, kept):
        faults = {name: "is not named" for name in named if not seen[name][1]}
        for name in kept - faults.keys():
            shown, problems = seen[name]
            if shown != self.good[name]:
                faults[name] = "lost its data"
            elif not any(problem["last_good_at"] for problem in problems):
                faults[name] = "has no age"
        return faults

    @contextmanager
    def _at_once(self):
        """Seen half way, a file would count as deleted, and its last good data would go."""
        process = psutil.Process(self.server.process.pid)
        process.suspend()
        try:
            eventually(lambda: process.status() == psutil.STATUS_STOPPED)
            yield
        finally:
            process.resume()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    root = tmp_path_factory.mktemp("recovery").resolve()
    home, log = build_full_home(root / "hermes", "delete"), root / "log"
    flags = "--home", home, "--state-dir", root / "state", "--ink-dir", root / "ink"
    with run_server(*flags, command=bound_by_permissions(), log=log) as server:
        yield Scene(server, home, log)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_named_keeps_its_last_good_data_and_recovers(scene, damage):
    make, noticed = DAMAGES[damage]
    kept = {"missing": set(), "corrupt": noticed - LINES}.get(damage, noticed - LOGS)
    # state.db apart, since most of the others show only through its sessions.
    for names in noticed - {"state.db"}, noticed & {"state.db"}:
        with scene.damaged({name: FILES[name] for name in names}, make) as seen:
            assert scene.faults(seen, names, names & kept) == {}


@pytest.mark.parametrize("damage", ["missing", "empty", "torn"])
def test_damage_that_looks_like_an_edit_breaks_no_route_and_leaves_no_mark(scene, damage):
    make, noticed = DAMAGES[damage]
    with scene.damaged({name: FILES[name] for name in ALL - noticed}, make) as seen:
        assert seen["SOUL.md"][0] != scene.good["SOUL.md"]


@pytest.mark.parametrize(
    "make",
    [lambda path, good: path.mkdir(0), lambda path, good: path.touch(), DAMAGES["link loop"][0]],
    ids=["unreadable", "file", "link loop"],
)
def test_a_damaged_folder_is_named_keeps_its_last_good_data_and_recovers(scene, make):
    with scene.damaged(FOLDERS, make) as seen:
        assert scene.faults(seen, {*FOLDERS}, {*FOLDERS}) == {}


def test_a_damaged_skill_is_listed_as_broken_with_the_reason(scene):
    """Its last good text would mislead, since Hermes no longer loads it."""
    [name] = SKILL
    for damage in "corrupt", "unreadable", "folder", "pipe", "link loop":
        with scene.damaged(SKILL, DAMAGES[damage][0]):
            skill = scene.server.by("path", "skills")[str(scene.paths[name])]
            assert (skill["broken"], skill["reason"][:9]) == (True, "SKILL.md:")


def test_folders_that_are_deleted_and_made_again_are_announced(scene):
    with scene.server.listen() as client:
        with scene.damaged(FOLDERS, DAMAGES["missing"][0]) as seen:
            assert [name for name in FOLDERS if seen[name][0] == scene.good[name]] == []
            client.topics_within(0.3)
        waiting = {"memory", "skills", "cron", "system", "logs", "conversations"}
        eventually(lambda: waiting.difference_update(client.topics_within(0.1)) or not waiting)


def test_a_locked_database_is_named_keeps_its_last_good_data_and_recovers(scene):
    sources = {name: FILES[name] for name in DATABASES}
    with ExitStack() as locks:
        for name in sources:
            connection = locks.enter_context(closing(sqlite3.connect(scene.paths[name])))
            connection.executescript("BEGIN EXCLUSIVE; CREATE TABLE unfinished (x)")
        seen = scene.look(sources)
        assert scene.faults(seen, DATABASES, DATABASES) == {}
        assert {p["kind"] for _, problems in seen.values() for p in problems} == {"busy"}
    scene.assert_recovered()
