import time
from contextlib import ExitStack

import pytest

from tests.support.costs import make_call
from tests.support.days import keep_clear_of_midnight
from tests.support.machines import old_machine


@pytest.fixture
def start_machine():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(old_machine(*arguments, **options))


@pytest.fixture
def spent_a_dollar(home, db):
    keep_clear_of_midnight()
    now = time.time()
    db.start_session("own", now, "cli", model="large")
    make_call(home, db, "own", now)
