"""The log, the plugin's file and the database tell of one moment, and are read in any order."""

import time
from functools import partial
from unittest.mock import Mock

import pytest

from hermes_watch.features.conversations import querying_conversations
from hermes_watch.features.turns import query
from tests.support.app import run_app
from tests.support.turns import Chat

LOG, PLUGIN, DATABASE = "logs/agent.log", "logs/hermes-watch.jsonl", "state.db"


def busy_chat(chat):
    """Yields after each moment. Its prompts are queued, so each follows the last turn at once."""
    for prompt, ending in ("One", "text_response"), ("Two", "budget_exhausted"), ("Three", "text"):
        chat.now -= 9.9
        yield chat.ask(prompt)
        yield chat.call(("terminal", {"command": "make"}), seconds=8 if prompt == "One" else 0.5)
        yield chat.result(0.5)
        if "text" in ending:
            yield chat.model(0.5)
            yield chat.write("assistant", "Done.")
        yield chat.end(ending)


def writes_of_each_moment(home, db, scratch, has_plugin):
    def append(name, data):
        with (home / name).open("ab") as file:
            file.write(data)

    (scratch / "logs").mkdir(parents=True)
    (home / "logs").mkdir()
    chat = Chat(scratch, recorder := Mock())
    chat.has_plugin = has_plugin
    for _ in busy_chat(chat):
        writes = {
            DATABASE: [partial(getattr(db, n), *a, **k) for n, a, k in recorder.method_calls],
            LOG: [],
            PLUGIN: [],
        }
        recorder.reset_mock()
        for file in scratch.glob("logs/*"):
            name = f"logs/{file.name}"
            writes[name] = [partial(append, name, file.read_bytes())]
            file.unlink()
        yield writes


def details(api):
    return [api.get(f"turns/{each}") for each in api.column("turns", "id")]


@pytest.mark.slow
@pytest.mark.parametrize("moments_late", [1, 2, 6])
@pytest.mark.parametrize(
    ("late", "has_plugin"),
    [(LOG, False), (DATABASE, False), (LOG, True), (PLUGIN, True), (DATABASE, True)],
)
def test_a_source_that_is_read_late_leaves_no_trace(
    home, db, api, tmp_path, late, has_plugin, moments_late
):
    moments = list(writes_of_each_moment(home, db, tmp_path / "scratch", has_plugin))
    for now in range(len(moments) + moments_late):
        for source in LOG, PLUGIN, DATABASE:
            place = now - moments_late * (source == late)
            for write in moments[place][source] if 0 <= place < len(moments) else ():
                write()
        prompts = [prompt for prompt in api.column("turns", "prompt") if prompt]
        assert len(prompts) == len(set(prompts))
    assert api.column("turns", "prompt") == ["Three", "Two", "One"]
    with run_app(home, tmp_path / "fresh") as fresh:
        assert details(api) == details(fresh)


def test_a_prompt_whose_log_line_is_yet_to_come_is_not_interrupted(home, db, api, monkeypatch):
    chat = Chat(home, db, ago_s=60)
    chat.ask("One")
    chat.answer()
    chat.logs, chat.now = False, time.time() - 20
    chat.ask("Two")
    monkeypatch.setattr(query, "REPORTED_WITHIN_S", 3600)
    assert api.column("turns", "state") == ["running", "completed"]
    monkeypatch.setattr(query, "REPORTED_WITHIN_S", 5)
    assert api.column("turns", "state") == ["interrupted", "completed"]


@pytest.mark.parametrize("ending", ["completed", "failed"])
def test_a_turn_that_ends_while_it_is_asked_for_is_not_interrupted(
    home, db, open_core, monkeypatch, ending
):
    def states():
        with query.querying_turns(core, None) as ([own], _):
            return [own.turn(row).state for row in own.index.of_conversation("s")]

    def after_the_end(*arguments, **options):
        chat.write("assistant", "Done.") if ending == "completed" else chat.end("error")
        return querying_conversations(*arguments, **options)

    chat, core = Chat(home, db, ago_s=30), open_core(home)
    chat.ask("One")
    chat.model(1)
    monkeypatch.setattr(query, "REPORTED_WITHIN_S", 3600)
    with monkeypatch.context() as patched:
        patched.setattr(query, "querying_conversations", after_the_end)
        assert states() == ["running"]
    assert states() == [ending]


def test_a_turn_that_dies_just_after_the_last_one_ended_is_interrupted(home, db, api, monkeypatch):
    monkeypatch.setattr(query, "REPORTED_WITHIN_S", 3600)
    chat = Chat(home, db, ago_s=600)
    chat.ask("One")
    chat.answer()
    chat.ask("Two")
    assert api.column("turns", "state") == ["interrupted", "completed"]


def test_a_first_turn_runs_although_its_session_is_written_before_its_prompt(home, db, api):
    chat = Chat(home, db, ago_s=1)
    chat.now -= 1
    chat.log("conversation turn: session=s platform=cli history=0 msg='One'")
    assert api.column("turns", "state") == ["running"]
