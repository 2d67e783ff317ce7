import os
import shutil

import pytest

from hermes_watch.core.tail import Tail


@pytest.fixture
def log(tmp_path):
    return tmp_path / "agent.log"


def new_lines(tail):
    with tail.open() as files:
        return [line for file in files for _, block in file.blocks() for line in block.split()]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_nothing_is_lost_or_repeated_across_a_torn_line_and_a_rotation(log):
    tail = Tail(log, is_log=True)
    append(log, "one\ntw")
    assert new_lines(tail) == [b"one"]
    append(log, "o\n")
    assert new_lines(tail) == [b"two"]
    append(log, "three\n")
    log.rename(f"{log}.1")
    append(log, "four\n")
    assert (new_lines(tail), new_lines(tail)) == ([b"three", b"four"], [])
    os.unlink(f"{log}.1")
    assert (new_lines(tail), len(tail.cursors)) == ([], 1)


def test_saved_cursors_go_on_where_the_last_run_stopped(log):
    append(log, "one\n")
    new_lines(first := Tail(log))
    append(log, "two\n")
    assert new_lines(Tail(log, dict(first.cursors))) == [b"two"]


@pytest.mark.parametrize("text", ["one\n", "one\nsix\n", "one\nsix\nten\n", "other\n"])
def test_a_file_that_is_cut_or_rewritten_in_place_starts_again(log, text):
    append(log, "one\ntwo\n")
    new_lines(tail := Tail(log))
    log.write_text(text)
    assert new_lines(tail) == text.encode().split()


def test_a_copy_that_is_made_before_a_truncation_keeps_the_lines_between(log):
    append(log, "one\n")
    new_lines(tail := Tail(log, is_log=True))
    append(log, "two\n")
    shutil.copy(log, f"{log}.1")
    log.write_text("three\n")
    assert new_lines(tail)[-2:] == [b"two", b"three"]


def test_a_line_with_no_end_comes_in_pieces(log):
    append(log, "x" * 2**18)
    pieces = new_lines(Tail(log, max_line_bytes=1000))
    assert len(pieces) > 1
    assert max(map(len, pieces)) < 2**17
