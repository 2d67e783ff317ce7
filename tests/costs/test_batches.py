"""Going on from a chain's earlier batches gives what reading all of its calls does."""

import sqlite3
from contextlib import closing

from hypothesis import example, given
from hypothesis import strategies as st

from hermes_watch.core.index import _TABLES, Tables
from hermes_watch.features.costs.batches import ChainBatches, batches_of
from hermes_watch.features.costs.facts import FACT_TABLES, UsageFacts
from hermes_watch.features.costs.records import LoggedCall
from tests.support.examples import examples

SESSIONS = ["a", "b"]
# Each report comes this long after the one before it. A negative time is a line that came late.
REPORT = st.tuples(
    st.sampled_from([-70, 0, 0.1, 3, 20, 400]),
    st.sampled_from(SESSIONS),
    st.sampled_from([None, 900, 50_000, 120_000]),
    st.booleans(),
    st.booleans(),
)


@examples(150)
@given(st.lists(st.lists(REPORT, max_size=4), max_size=8))
@example([[(0, "a", 900, False, False)], [(0.1, "a", 900, False, True)]])
@example([[(0, "a", 900, False, False)], [(-70, "a", 900, False, False)]])
def test_after_any_writes(writes):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_TABLES + FACT_TABLES)
        facts, known = UsageFacts(Tables(connection), "default"), ChainBatches()
        wall_s, digest = 1e9, 0
        for reports in writes:
            for after_s, session, prompt, is_review, from_plugin in reports:
                wall_s, digest = wall_s + after_s, digest + 1
                usage = prompt, 10, (prompt or 0) // (1 + digest % 3), 5 if from_plugin else None
                call = digest, wall_s, session, "m", "p", *usage, 0.5, is_review, from_plugin
                facts.add_calls([LoggedCall(*call)])
            known = batches_of(facts, SESSIONS, lambda _: False, known)
            assert known == batches_of(facts, SESSIONS, lambda _: False, ChainBatches())
