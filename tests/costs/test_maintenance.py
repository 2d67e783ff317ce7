"""Moves, renames, copies and restores: nothing is lost, and nothing counts twice."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from hermes_watch.core import identity
from hermes_watch.core.index import TABLES_BY_PROFILE
from hermes_watch.core.store import MIGRATIONS
from hermes_watch.demo.files import write_memory
from hermes_watch.features.events.models import NewEvent
from hermes_watch.features.events.store import record_event
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes import evidence
from tests.support.app import core_of
from tests.support.findings import fill_user_memory
from tests.support.homes import CHECKOUT
from tests.support.maintenance import NOON, MaintainedHome


@pytest.fixture
def home(tmp_path):
    """Its state folder is the default one. It has spent $1, and $2 in the profile `work`."""
    home = MaintainedHome(tmp_path.resolve(), None)
    home.spend("default")
    home.create("work")
    home.spend("work", usd=2)
    yield home
    home.restart()


def leave_only_our_history(home):
    home.costs()
    for name in home.names():
        home.prune(name)
        home.rotate(name)


@pytest.mark.parametrize("to_other_disk", [False, True])
def test_history_follows_a_move_and_a_new_home_at_the_old_path_has_none(home, to_other_disk):
    leave_only_our_history(home)
    state_dir = home.core.state_dir
    home.move(to_other_disk)
    assert (home.usd(), home.core.state_dir) == ({"default": 1, "work": 2}, state_dir)
    newcomer = MaintainedHome(home.folder, None)
    newcomer.spend("default", usd=7)
    assert (newcomer.usd(), newcomer.core.state_dir != state_dir) == ({"default": 7}, True)
    newcomer.restart()


def test_a_home_that_left_no_trace_is_known_by_a_link_or_by_naming_its_state_folder(home):
    leave_only_our_history(home)
    old, state_dir = home.root, home.core.state_dir
    for has_link in True, False:
        home.move(to_other_disk=True)
        for folder in home.root.iterdir():
            folder.touch()
        if has_link:
            old.symlink_to(home.root)
        else:
            home.state_dir = state_dir
        assert home.usd() == {"default": 1, "work": 2}


def test_a_copy_of_a_home_is_another_home(home):
    home.costs()
    state_dir, original = home.core.state_dir, home.root
    home.restart()
    home.root = shutil.copytree(original, home.folder / "copy")
    home.spend("default", usd=7)
    assert (home.usd(), home.core.state_dir != state_dir) == ({"default": 8, "work": 2}, True)
    home.restart()
    home.root = original
    assert home.usd() == {"default": 1, "work": 2}


@pytest.mark.slow
@pytest.mark.parametrize("is_running", [True, False])
def test_history_follows_a_rename_and_a_deleted_profiles_is_marked(home, is_running):
    def usd():
        if not is_running:
            home.restart()
        return home.usd()

    leave_only_our_history(home)
    home.rename("work", "job")
    home.create("work")
    home.spend("work", usd=4)
    assert usd() == {"default": 1, "job": 2, "work": 4}
    home.delete("work")
    home.create("work")
    home.spend("work", usd=8)
    assert usd() == {"default": 1, "job": 2, "work (deleted)": 4, "work": 8}
    home.delete("work")
    assert usd() == {"default": 1, "job": 2, "work (deleted)": 4, "work (deleted 2)": 8}
    page = home.costs(profile="work (deleted)")
    assert (page.overall.cost_usd, page.pruned.cost_usd, page.problems) == (4, 4, [])
    assert [(each.profile, each.name) for each in page.deleted_profiles] == [
        ("work (deleted)", "work")
    ]


def test_without_times_of_birth_profiles_are_known_by_their_sessions(home, monkeypatch):
    for module in identity, evidence:
        real = module.birth_of
        monkeypatch.setattr(
            module, "birth_of", lambda path, real=real: (b := real(path)) and b._replace(at_ns=0)
        )
    home.spend("work", usd=4)
    home.costs()
    home.rename("work", "job")
    home.move()
    assert home.usd() == {"default": 1, "job": 6}


def test_every_table_that_goes_by_name_follows_profiles_that_swap_names(home):
    home.create("play")
    home.costs()
    with home.core.store.transaction() as store:
        store.execute("ATTACH ? AS sample", [str(sample := home.folder / "sample.db")])
        with closing(sqlite3.connect(sample)) as connection:
            dump = CHECKOUT / f"tests/stores/format-{len(MIGRATIONS)}.sql"
            connection.executescript(dump.read_text())
        tables = [name for (name,) in store.execute(TABLES_BY_PROFILE)]
        for table in tables:
            store.execute(f"REPLACE INTO {table} SELECT * FROM sample.{table}")
            store.execute(f"UPDATE OR REPLACE {table} SET profile = 'work'")
    for name, new in ("work", "spare"), ("play", "work"), ("spare", "play"):
        home.rename(name, new)
    home.move()
    assert home.usd() == {"default": 1, "play": 2}
    with home.core.store.transaction() as store:
        names = {n for t in tables for (n,) in store.execute(f"SELECT profile FROM {t}")}
    assert names == {"play"}


def test_events_and_memory_history_follow_a_rename(home, open_api):
    write_memory(home.path("work"), "MEMORY.md", ["First."])
    api = open_api(home.root)
    api.get("changes")
    write_memory(home.path("work"), "MEMORY.md", ["First.", "Second."])
    assert api.column("changes", "profile") == ["work"]
    event = NewEvent("sessions_removed", "work", NOON, "Gone.", "/conversations?profile=work")
    record_event(core_of(api), event)
    home.rename("work", "job")
    home.create("work")
    assert api.column("changes", "profile") == ["job"]
    [event] = api.items("events", kind="sessions_removed")
    assert (event["profile"], event["link"]) == ("job", "/conversations?profile=job")


@pytest.mark.slow
def test_a_snooze_follows_a_rename_and_can_be_ended_there(home, open_api):
    fill_user_memory(home.path("work"))
    api = open_api(home.root)
    runner = core_of(api).service(CheckRunner)

    def full():
        return {f.profile: f for f in runner.check_now().findings if f.kind == "memory_full"}

    runner.snoozes.set(full()["work"], 1)
    home.rename("work", "job")
    home.create("work")
    fill_user_memory(home.path("work"))
    assert [name for name, finding in full().items() if finding.snoozed_until] == ["job"]
    runner.snoozes.set(full()["job"], None)
    assert [finding.snoozed_until for finding in full().values()] == [None, None]


def test_a_deleted_profile_comes_back_from_a_backup_that_is_unpacked_bit_by_bit(home):
    home.backup()
    home.spend("work", usd=4)
    home.costs()
    home.delete("work")
    home.create("work")
    assert home.usd() == {"default": 1, "work (deleted)": 6}
    home.restore()
    assert home.usd() == {"default": 1, "work": 6}
    home.spend("work", usd=8)
    home.costs()
    home.delete("work")
    assert home.usd() == {"default": 1, "work (deleted)": 14}


@pytest.mark.parametrize("is_seen_first", [True, False])
def test_a_clone_of_a_pruned_profile_adds_nothing(home, is_seen_first):
    if is_seen_first:
        home.costs()
    home.prune("work")
    home.clone("work", "copy")
    assert {row.key: row.api_calls for row in home.costs().items} == {"default": 1, "work": 1}


def test_an_imported_profile_has_only_what_it_goes_on_to_spend(home):
    home.export_and_import("work", "copy")
    # Only the copy's log still has the call that both profiles' sums hold.
    home.rotate("work")
    assert home.usd() == {"default": 1, "work": 2}
    home.now += 86_400
    home.spend("copy", session=0, usd=4)
    home.spend("work", session=0, usd=8)
    assert home.usd() == {"default": 1, "work": 10, "copy": 4}
    page = home.costs("day", "copy")
    assert ([row.key for row in page.items], page.dated.spread_tokens) == (["2026-01-06"], 0)


@pytest.mark.slow
def test_a_clone_of_a_copy_leaves_each_call_with_the_copy_that_made_it(home):
    for name, is_logged in ("quiet", False), ("loud", True):
        home.export_and_import("work", name)
        home.costs()
        home.spend(name, session=0, logged=is_logged)
    home.clone("loud", "clone")
    assert home.costs().overall.total_tokens == home.spent.total_tokens
    assert home.costs(profile="quiet").dated.logged_tokens == 0


def test_money_that_a_restore_erases_stays_spent_on_its_day(home):
    home.backup()
    home.now += 86_400
    home.spend("default", session=0, usd=3, logged=False)
    home.costs()
    home.backup()
    home.restore(0)
    page = home.costs()
    assert (page.overall.cost_usd, page.recorded.cost_usd, page.pruned.cost_usd) == (6, 3, 3)
    home.restore(1)
    assert (home.costs().overall.cost_usd, home.costs().pruned.cost_usd) == (6, 0)
    home.restore(0)
    home.costs()
    home.now += 86_400
    home.spend("default", session=0, usd=5, logged=False)
    for _ in range(2):
        page = home.costs("day")
        assert (page.overall.cost_usd, [row.api_calls for row in page.items]) == (11, [2, 1, 1])
        home.restart(loses_index=True)


def test_the_log_tells_of_calls_that_a_restore_erased_while_we_were_away(home):
    home.backup()
    home.spend("default", session=0)
    home.costs()
    home.restore()
    for _ in range(2):
        home.spend("default", session=0)
    page = home.costs()
    assert (page.overall.total_tokens, page.missed.api_calls) == (home.spent.total_tokens, 1)


@pytest.mark.slow
def test_a_format_6_store_that_counted_a_renamed_and_a_copied_profile_again_is_mended(home):
    """That release kept the old name's ledger, and began another for each new path."""
    home.costs()
    ours = home.core.store.path
    home.restart()
    home.state_dir = home.folder / "released"
    home.state_dir.mkdir()
    home.rename("work", "job")
    home.export_and_import("job", "copy")
    with closing(sqlite3.connect(home.state_dir / "store.db")) as store, store:
        store.executescript("".join(each.read_text() for each in MIGRATIONS[:6]))
        store.execute("PRAGMA user_version = 6")
        store.execute("ATTACH ? AS ours", [str(ours)])
        for number, name in enumerate(["default", "work", "job", "copy"], 1):
            store.execute(
                "INSERT INTO ledgers VALUES (?, ?, NULL)", (number, bytes(home.path(name)))
            )
            store.execute(
                "INSERT INTO ledger_notes SELECT NULL, ?, key, json_remove(note, "
                "'$.session.recorded', '$.session.is_copy', '$.session.newest_use_at') "
                "FROM ours.ledger_notes n JOIN ours.ledgers l ON l.id = ledger WHERE rank = ?",
                (number, min(number, 2)),
            )
    home.prune("default")
    home.rotate("default")
    home.move()
    assert home.usd() == {"default": 1, "job": 2}
    home.restart(loses_index=True)
    assert home.usd() == {"default": 1, "job": 2}
