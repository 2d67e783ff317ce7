"""Homes that the real Hermes 0.13 and 0.19 wrote, against figures counted independently."""

import json
import sqlite3
from contextlib import closing

import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS
from tests.support.homes import LIST_ROUTES, fingerprint, reference_material


def assert_usage(ours, theirs):
    assert {name: ours[name] or 0 for name in COUNTER_COLUMNS} == pytest.approx(
        {name: theirs[column] or 0 for name, column in COUNTER_COLUMNS.items()}
    )


def test_every_session_is_listed_with_its_own_usage_and_none_is_running(recorded):
    for profile, truth in recorded.profiles:
        sessions = recorded.api.by("id", "sessions", profile=profile)
        assert len(sessions) == truth["tables"]["totals"]["sessions"]
        for row in truth["tables"]["sessions"]:
            session = sessions[row["id"]]
            assert_usage(session, row)
            for field in ("title", "source", "model", "message_count"):
                assert session[field] == row[field]
            assert not session["running"]


def test_costs_count_auxiliary_calls_and_nothing_twice(recorded):
    for profile, truth in recorded.profiles:
        by_model = truth["tables"]["model_usage"]
        page = recorded.api.get("costs", profile=profile)
        assert_usage(page["recorded"], (by_model or truth["tables"])["totals"])
        assert sum(day["total_tokens"] for day in page["items"]) == page["overall"]["total_tokens"]
        for by in ("model", "task") if by_model else ():
            for key, usage in by_model[f"by_{by}"].items():
                assert_usage(
                    recorded.api.get("costs", profile=profile, **{by: key})["recorded"], usage
                )


def test_memory_and_skills_and_jobs_and_projects_match(recorded):
    api = recorded.api
    for profile, truth in recorded.profiles:
        for store in api.items("memory", profile=profile):
            file = truth["memory"][f"{store['store'].upper()}.md"]
            assert (store["entries"], store["chars"], store["limit"]) == (
                file["entries"], file["chars_used"], file["char_limit"],
            )  # fmt: skip
        skills = api.by("name", "skills", profile=profile)
        assert len(skills) == len(truth["skills"]["skills"])
        for skill in truth["skills"]["skills"]:
            status = next((s for s in ("archived", "disabled") if skill[s]), "active")
            ours = skills[skill["name"]]
            assert (ours["status"], ours["category"]) == (status, skill["category"])
            assert ours["use_count"] == (skill["usage"] or {}).get("use_count")
        jobs = api.by("id", "cron", profile=profile)
        assert len(jobs) == truth["cron"]["count"]
        for job in truth["cron"]["jobs"]:
            for field in ("name", "state", "next_run_at", "last_status", "last_error"):
                assert jobs[job["id"]][field] == job[field]
            assert jobs[job["id"]]["output_files"] == len(job["output_files"])
        projects = api.by("id", "projects", profile=profile)
        for project in truth["projects"]:
            assert sorted(projects[project["id"]]["paths"]) == sorted(project["folders"])
        counted = sum(project["session_count"] for project in projects.values())
        assert counted == truth["tables"]["totals"]["sessions"]


def test_reading_reports_no_problem_and_leaves_only_the_wal_index(recorded):
    before = fingerprint(recorded.home)
    for route in LIST_ROUTES:
        assert recorded.api.problems(route) == {}
    after = fingerprint(recorded.home)
    assert all(path.name.endswith(".db-shm") for path, _ in after.items() ^ before.items())


def test_generated_traces_give_the_figures_of_the_upstream_report(home, api):
    traces = reference_material("traces")
    (home / "logs").mkdir()
    (home / "logs" / "memwatch").symlink_to(traces)
    fleet = api.by("id", "memwatch")
    expected = json.loads((traces / "expected.json").read_bytes())
    assert fleet.keys() == expected.keys()
    for trace_id, figures in expected.items():
        for field in figures.keys() - {"shape"}:
            assert fleet[trace_id][field] == figures[field]


def test_a_database_of_the_newest_known_schema_reads(home, api):
    schema = json.loads(reference_material("newest-schema.json").read_bytes())
    with closing(sqlite3.connect(home / "state.db")) as connection, connection:
        for name, table in schema["tables"].items():
            columns = [
                f"{c['name']} {c['type']}" + (f" DEFAULT {c['default']!r}" * (c["default"] == 0))
                for c in reversed(table["columns"])
            ]
            if table.get("primary_key"):
                columns.append(f"PRIMARY KEY ({', '.join(table['primary_key'])})")
            connection.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        connection.execute("INSERT INTO schema_version VALUES (?)", [schema["schema_version"]])
    with closing(StateWriter(home / "state.db")) as db:
        db.start_session("local-9f", 1.8e9, "local", created_source="tui", last_activity_at=1.9e9)
        db.add_message("local-9f", 1.8e9, "user", "Hello")
        db.connection.execute("UPDATE sessions SET input_tokens = 70, estimated_cost_usd = 0.5")
    [session] = api.items("sessions")
    assert (session["source"], session["preview"]) == ("tui", "Hello")
    assert session["last_active_at"] == "2030-03-17T17:46:40+00:00"
    assert api.get("costs")["overall"]["cost_usd"] == 0.5
    assert api.problems("sessions") == {}
