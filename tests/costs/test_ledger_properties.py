"""What holds for any log, however it is read."""

import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hermes_watch.app import create_core
from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME
from hermes_watch.demo.database import StateWriter
from hermes_watch.features.costs.routes import list_costs
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.settings import Settings
from tests.support.costs import REVIEW, call_line, line, make_call
from tests.support.examples import examples
from tests.support.homes import append_log, at

pytestmark = pytest.mark.slow

NOON = at("2026-01-05T12:00")
WRITERS = "ab"
BACKUPS = 2

TURNS = st.lists(
    st.tuples(
        st.sampled_from(WRITERS),
        st.sampled_from(["main", "review", "unlogged", "unrecorded"]),
        st.sampled_from(["large", "small"]),
        st.lists(st.integers(1, 9999), min_size=1, max_size=3),
    ),
    min_size=1,
    max_size=10,
)
STEPS = st.lists(
    st.one_of(
        st.tuples(st.sampled_from(WRITERS), st.integers(1, 400)),
        st.tuples(st.sampled_from(["read", "restart"]), st.integers(0, 1)),
        st.tuples(st.sampled_from(["rename", "copy", "truncate", "reopen"]), st.just(0)),
    ),
    max_size=40,
)


def play(home, turns):
    """Writes the tables, and returns each writer's log and every call that was served."""
    logs, served, when = dict.fromkeys(WRITERS, ""), [], NOON
    (home / "logs").mkdir(parents=True)
    with closing(StateWriter(home / "state.db")) as db:
        db.connection.execute("PRAGMA synchronous = OFF")
        for writer in WRITERS:
            db.start_session(writer, NOON, "cli")
        for writer, kind, model, prompts in turns:
            when += 20_011
            text = line(writer, when, REVIEW if kind == "review" else "conversation turn: é")
            for number, prompt in enumerate(prompts, 1):
                cached, written = prompt // 2, prompt // 5
                text += call_line(
                    writer, when + number, model, number=number, prompt=prompt, cached=cached
                )
                usage = Counters(
                    1, prompt - cached - written, 100, cached, written, 7, prompt / 999
                )
                served.append((kind, usage))
                if kind in ("main", "unlogged"):
                    db.add_usage(writer, when + number, model, usage)
                    db.add_message(writer, when + number, "assistant", "Done.")
            text += line(writer, when + 9, f"Turn ended: api_calls={len(prompts)}/90")
            logs[writer] += text * (kind != "unlogged")
    return {writer: text.encode() for writer, text in logs.items()}, served


class Instance:
    def __init__(self, home, state_dir, **settings):
        self.core = create_core(Settings(home=home, state_dir=state_dir, **settings))

    def restarted(self, **settings):
        self.core.close()
        return Instance(self.core.home.root, self.core.state_dir, **settings)

    def read(self, by="day"):
        return list_costs(self.core, None, Paging(None, None), ALL_TIME, {}, by, "task")

    def stored_calls(self):
        with closing(sqlite3.connect(self.core.store.path)) as store:
            return sorted(row[2:] for row in store.execute("SELECT * FROM ledger_calls"))


class Log:
    """Writers append through their own descriptors, which follow a file when it is renamed."""

    def __init__(self, folder, texts):
        self.path, self.texts = folder / "agent.log", dict(texts)
        self.files = {writer: self.path.open("ab", buffering=0) for writer in texts}
        self.in_mid_line = None

    def write(self, writer, size):
        if self.in_mid_line != writer:
            self.finish_line()
        piece, self.texts[writer] = self.texts[writer][:size], self.texts[writer][size:]
        self.files[writer].write(piece)
        self.in_mid_line = writer if piece and not piece.endswith(b"\n") else None

    def finish_line(self):
        if writer := self.in_mid_line:
            self.write(writer, self.texts[writer].index(b"\n") + 1)

    def reopen(self, writers):
        for writer in writers:
            self.files[writer].close()
            self.files[writer] = self.path.open("ab", buffering=0)

    def rotate(self, how, read):
        """`read` is called before anything is destroyed, since nobody can count what is gone."""
        self.finish_line()
        copies = [self.path.with_name(f"agent.log.{n}") for n in range(1, BACKUPS + 1)]
        if how == "truncate" or copies[-1].exists():
            read()
            self.reopen(WRITERS)
        if how != "truncate":
            for newer, older in reversed(list(pairwise(copies))):
                if newer.exists():
                    newer.replace(older)
            (shutil.copy if how == "copy" else shutil.move)(self.path, copies[0])
        self.path.write_bytes(b"")
        self.reopen(WRITERS[0])


@examples(40)
@given(TURNS, STEPS)
@example([("a", "review", "large", [1, 1]), ("a", "review", "small", [1, 1])], [("read", 0)])
def test_any_split_into_reads_restarts_and_rotations_gives_the_same_ledger(
    tmp_path_factory, turns, steps
):
    root = tmp_path_factory.mktemp("split")
    texts, _ = play(root / "whole", turns)
    (root / "whole/logs/agent.log").write_bytes(b"".join(texts.values()))
    at_once = Instance(root / "whole", root / "whole-state")

    play(root / "split", turns)
    log = Log(root / "split/logs", texts)
    instances = [Instance(root / "split", root / "state") for _ in range(2)]
    for step, number in steps:
        if step in texts:
            log.write(step, number)
        elif step == "read":
            instances[number].read()
        elif step == "restart":
            instances[number] = Instance(root / "split", root / "state")
        elif step == "reopen":
            log.finish_line()
            log.reopen(WRITERS)
        else:
            log.rotate(step, instances[0].read)
    for writer in WRITERS:
        log.write(writer, len(texts[writer]))
    for file in log.files.values():
        file.close()

    for instance in instances:
        assert instance.read() == at_once.read()
    assert instances[0].stored_calls() == at_once.stored_calls()


@examples(30)
@given(TURNS, st.booleans())
def test_recorded_is_exact_and_no_call_counts_twice(tmp_path_factory, turns, has_usage_rows):
    root = tmp_path_factory.mktemp("sums")
    texts, served = play(root / "home", turns)
    (root / "home/logs/agent.log").write_bytes(b"".join(texts.values()))
    with closing(StateWriter(root / "home/state.db")) as db:
        db.connection.execute("DELETE FROM session_model_usage WHERE NOT ?", [has_usage_rows])
    page = Instance(root / "home", root / "state").read()
    recorded = [usage for kind, usage in served if kind in ("main", "unlogged")]
    for name in Counters._fields:
        expected = sum(getattr(usage, name) for usage in recorded)
        assert getattr(page.recorded, name) == pytest.approx(expected, abs=1e-9), name
        assert all((getattr(row, name) or 0) >= 0 for row in page.items)
    tokens = sum(usage.total_tokens for _, usage in served)
    # A call that is only in the log can be taken for one that is only in the tables.
    if {"unlogged", "unrecorded"} <= {kind for kind, _ in served}:
        assert page.overall.total_tokens <= tokens
    else:
        assert (page.overall.total_tokens, page.overall.api_calls) == (tokens, len(served))


EDITS = st.lists(
    st.tuples(
        st.sampled_from(["call", "unlogged", "child", "compact", "delete", "orphan", "price"]),
        st.integers(0, 5),
        st.sampled_from(["read", "restart"]),
    ),
    max_size=12,
)


@examples(20)
@given(EDITS)
def test_an_index_that_is_kept_up_equals_one_that_is_rebuilt(tmp_path_factory, edits):
    root = tmp_path_factory.mktemp("carried")
    home, state_dir, ids, prices = root / "home", root / "state", ["s"], {}
    with closing(StateWriter(home / "state.db")) as db:
        db.connection.execute("PRAGMA synchronous = OFF")
        db.start_session("s", NOON, "cli")
        append_log(home, call_line("stray", NOON))
        instance = Instance(home, state_dir)
        for step, (edit, number, then) in enumerate(edits, 1):
            chosen, when = ids[number % len(ids)], NOON + step * 20_011
            if edit in ("call", "unlogged"):
                make_call(home, db, chosen, when, usd=number % 2, logged=edit == "call")
            elif edit in ("child", "compact"):
                if edit == "compact":
                    db.end_session(chosen, when, "compression")
                ids.append(f"s{step}")
                db.start_session(ids[-1], when, "cli", parent_session_id=chosen)
                make_call(home, db, ids[-1], when + 1)
            elif edit == "price":
                prices, then = {"large": {"input": number, "output": 1}}, "restart"
            else:
                db.connection.execute("DELETE FROM sessions WHERE id = ?", [chosen])
                if edit == "delete":
                    sql = "DELETE FROM session_model_usage WHERE session_id = ?"
                    db.connection.execute(sql, [chosen])
            if then == "restart":
                instance = instance.restarted(prices=prices)
            instance.read("conversation")
        kept_up = instance.read("conversation")
        instance.core.close()
        (state_dir / "index.db").unlink()
        assert kept_up == Instance(home, state_dir, prices=prices).read("conversation")
