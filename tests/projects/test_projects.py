import os

import pytest

from hermes_watch.demo.database import declare_project
from hermes_watch.demo.files import write
from hermes_watch.hermes import git as git_reader
from tests.support.homes import at, fingerprint, git, make_repository

NOON = at("2026-01-05T12:00")


@pytest.fixture
def repository(tmp_path, db):
    path = make_repository(tmp_path.resolve() / "code" / "tides")
    db.start_session("s", NOON, "cli", cwd=str(path))
    return path


def test_a_repository_shows_its_branch_changes_and_last_commit(repository, api):
    git(repository, "switch", "-c", "fix/naïve")
    write(repository / "README.md", "changed")
    write(repository / "new.txt", "new")
    [project] = api.items("projects")
    state = project["git"]
    assert (project["name"], project["kind"]) == ("tides", "repository")
    assert (state["branch"], state["dirty"]) == ("fix/naïve", True)
    assert (state["changed_files"], state["untracked_files"]) == (1, 1)
    assert state["last_commit"]["subject"] == "Say hello"


def test_subfolders_and_worktrees_count_under_their_repository(repository, db, api):
    worktree = repository.with_name("tides-fix")
    git(repository, "worktree", "add", "--detach", worktree)
    db.start_session("deep", NOON, "cli", cwd=str(repository / "since-deleted"))
    db.start_session("linked", NOON, "cli", cwd=str(worktree))
    [project] = api.items("projects")
    assert (project["session_count"], project["paths"]) == (3, [str(repository), str(worktree)])
    assert [checkout["git"]["branch"] for checkout in project["checkouts"]] == ["main", None]


def test_a_session_belongs_to_the_longest_unarchived_folder_around_it(home, db, api):
    declare_project(home / "projects.db", "Outer", ["/nowhere/app"])
    declare_project(home / "projects.db", "Inner", ["/nowhere/app/ui"])
    declare_project(home / "projects.db", "Shelved", ["/nowhere/app/old"], archived=True)
    for cwd in ("/nowhere/app/old", "/nowhere/app/ui/src", "/nowhere/app-two", None):
        db.start_session(str(cwd), NOON, "cli", cwd=cwd)
    projects = api.by("name", "projects")
    assert {name: project["session_count"] for name, project in projects.items()} == {
        "Outer": 1, "Inner": 1, "Shelved": 0, "app-two": 1, "No project": 1,
    }  # fmt: skip
    assert (projects["Outer"]["git"], projects["Outer"]["checkouts"][0]["exists"]) == (None, False)


def test_git_runs_no_code_of_the_repository_and_leaves_its_index_alone(repository, tmp_path, api):
    ran, script = tmp_path / "ran", repository / ".git/hooks/post-index-change"
    write(script, f"#!/bin/sh\ntouch '{ran}'\ncat\n")
    script.chmod(0o755)
    write(repository / ".git/info/attributes", "* filter=mark\n")
    for key in ("core.fsmonitor", "filter.mark.clean"):
        git(repository, "config", key, script)
    # A touched file is what makes git run the filter and rewrite the index.
    os.utime(repository / "README.md", (NOON, NOON))
    before = fingerprint(repository)
    assert api.items("projects")[0]["git"]["dirty"] is False
    assert not ran.exists()
    assert fingerprint(repository) == before


@pytest.mark.slow
def test_a_git_that_hangs_is_given_up_and_the_state_is_unknown(repository, api, monkeypatch):
    monkeypatch.setattr(git_reader, "TIME_LIMIT_S", 0.3)
    (repository / ".git/index").unlink()
    os.mkfifo(repository / ".git/index")
    [project] = api.items("projects")
    assert project["git"] is None
    assert "no answer within" in project["checkouts"][0]["git_error"]


def test_a_staged_submodule_is_a_change(repository, api):
    make_repository(repository / "library")
    git(repository, "add", "library")
    assert api.items("projects")[0]["git"]["changed_files"] == 1


def test_a_damaged_repository_is_an_error_and_not_the_one_around_it(repository, db, api):
    (repository / "inner/.git").mkdir(parents=True)
    db.start_session("inner", NOON, "cli", cwd=str(repository / "inner"))
    [checkout] = api.by("name", "projects")["inner"]["checkouts"]
    assert "not a git repository" in checkout["git_error"]


def test_counts_and_times_follow_sessions_that_grow_move_and_go(db, api):
    def seen():
        projects = api.items("projects")
        return {p["name"]: (p["session_count"], p["last_active_at"][11:16]) for p in projects}

    for hours, name in enumerate("abc"):
        db.start_session(name, NOON + hours * 3600, "cli", cwd="/nowhere/one")
    assert seen() == {"one": (3, "14:00")}
    db.add_message("a", NOON + 3 * 3600, "user", "Hello")
    assert seen() == {"one": (3, "15:00")}
    db.connection.executescript("UPDATE sessions SET cwd = '/nowhere/two' WHERE id = 'a'")
    assert seen() == {"one": (2, "14:00"), "two": (1, "15:00")}
    db.connection.executescript("DELETE FROM sessions WHERE id = 'b'")
    assert seen() == {"one": (1, "14:00"), "two": (1, "15:00")}
    db.connection.executescript("DELETE FROM sessions WHERE id = 'c'")
    assert seen() == {"two": (1, "15:00")}


def test_an_archived_project_keeps_the_sessions_that_no_other_claims(home, db, api):
    declare_project(home / "projects.db", "Gamma", ["/nowhere/gamma"], archived=True)
    db.start_session("s", NOON, "cli", cwd="/nowhere/gamma")
    assert [(p["name"], p["session_count"]) for p in api.items("projects")] == [("Gamma", 1)]


def test_a_conversation_stays_in_its_project_through_compaction_and_delegation(db, api):
    db.start_session("first", NOON, "cli", cwd="/nowhere/tides")
    db.end_session("first", NOON + 1, "compression")
    db.start_session("next", NOON + 1, "cli", parent_session_id="first")
    db.start_session("helper", NOON + 2, "subagent", parent_session_id="next")
    assert [(p["name"], p["session_count"]) for p in api.items("projects")] == [("tides", 3)]
    db.add_message("next", NOON + 3, "user", "Go on")
    assert [(p["name"], p["session_count"]) for p in api.items("projects")] == [("tides", 3)]
