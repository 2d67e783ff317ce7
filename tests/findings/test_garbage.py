"""The server collects garbage seldom, so large cycles would look like a leak."""

import gc
import sys

from hermes_watch.findings.runner import CheckRunner
from tests.support.findings import fill_user_memory


def test_a_round_of_checks_leaves_little_behind(home, open_core):
    fill_user_memory(home)
    runner = open_core(home).service(CheckRunner)
    assert runner.check_now().findings
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        runner.check_now()
        gc.collect()
        assert sum(map(sys.getsizeof, gc.garbage)) < 20_000
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
