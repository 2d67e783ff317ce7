"""A home that goes through Hermes's maintenance commands, and knows what was spent in it."""

import shutil
from contextlib import closing, contextmanager
from itertools import count

from hermes_watch.app import create_core
from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME
from hermes_watch.demo.database import StateWriter
from hermes_watch.features.costs.routes import list_costs
from hermes_watch.hermes.home import Home
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.settings import Settings
from tests.support.costs import call_line
from tests.support.homes import append_log, at

NOON = at("2026-01-05T12:00")


class MaintainedHome:
    """Each method does to the files what the command of that name does in Hermes 0.19."""

    def __init__(self, folder, state_dir):
        self.folder, self.state_dir, self.root = folder, state_dir, folder / "home"
        self.spent, self.now, self.backups, self._numbers = Counters(), NOON, [], count(1)
        (self.root / "memories").mkdir(parents=True)
        self._core = None

    def names(self):
        return sorted(profile.name for profile in Home(self.root).profiles())

    def path(self, name):
        return self.root if name == "default" else self.root / "profiles" / name

    def spend(self, name, session=None, usd=1, logged=True):
        """`session` is a number among those that the profile has. By default a new one begins."""
        self.now += 600
        prompt = 1000 + next(self._numbers)
        with self._database(name) as db:
            ids = [each for (each,) in db.connection.execute("SELECT id FROM sessions")]
            session_id = ids[session % len(ids)] if ids and session is not None else f"s{prompt}"
            if session_id not in ids:
                # Hermes's times have more digits than SQLite's JSON keeps.
                db.start_session(session_id, self.now - 5.1234567, "cli")
            if logged:
                append_log(self.path(name), call_line(session_id, self.now, prompt=prompt))
            usage = Counters(1, prompt, 100, cost_usd=usd)
            db.add_usage(session_id, self.now + 0.01, "large", usage)
            db.add_message(session_id, self.now + 0.02, "assistant", "Done.")
        self.spent = self.spent.plus(usage)

    def prune(self, name):
        with self._database(name) as db:
            for table in "messages", "session_model_usage", "sessions":
                db.connection.execute(f"DELETE FROM {table}")

    def rotate(self, name):
        shutil.rmtree(self.path(name) / "logs", ignore_errors=True)

    def create(self, name):
        self.path(name).mkdir(parents=True)

    def clone(self, name, new):
        ignore = shutil.ignore_patterns("profiles", "state.db*")
        shutil.copytree(self.path(name), self.path(new), ignore=ignore)

    def export_and_import(self, name, new):
        shutil.copytree(self.path(name), self.path(new), ignore=shutil.ignore_patterns("profiles"))

    def rename(self, name, new):
        self.path(name).rename(self.path(new))

    def delete(self, name):
        shutil.rmtree(self.path(name))

    def move(self, to_other_disk=False):
        self.restart()
        old, self.root = self.root, self.folder / f"home-{next(self._numbers)}"
        if to_other_disk:
            shutil.copytree(old, self.root)
            shutil.rmtree(old)
        else:
            old.rename(self.root)

    def backup(self):
        self.backups.append(shutil.copytree(self.root, self.folder / str(next(self._numbers))))

    def restore(self, number=-1):
        """It writes over the files that the backup has, and leaves the others."""
        shutil.copytree(
            self.backups[number], self.root, dirs_exist_ok=True, copy_function=shutil.copyfile
        )

    def restart(self, loses_index=False):
        if self._core:
            self._core.close()
            if loses_index:
                (self._core.state_dir / "index.db").unlink()
        self._core = None

    @property
    def core(self):
        self._core = self._core or create_core(Settings(home=self.root, state_dir=self.state_dir))
        return self._core

    def costs(self, by="profile", profile=None):
        return list_costs(self.core, profile, Paging(None, None), ALL_TIME, {}, by, None)

    def usd(self, by="profile"):
        return {row.key: round(row.cost_usd, 6) for row in self.costs(by).items}

    @contextmanager
    def _database(self, name):
        with closing(StateWriter(self.path(name) / "state.db")) as db:
            db.connection.execute("PRAGMA synchronous = OFF")
            yield db
