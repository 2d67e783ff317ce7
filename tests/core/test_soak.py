"""The soak of benchmarks/soak.py, cut down to one of each chore."""

import pytest

from benchmarks.soak import JOURNAL_MODES, soak


@pytest.mark.parametrize("journal_mode", JOURNAL_MODES)
def test_hermes_never_notices_us_and_we_end_up_equal_to_it(hermes_programs, journal_mode):
    outcome = soak(hermes_programs / "python", journal_mode, writes=270, chores=7, clients=2)
    assert outcome.faults == []
    assert len(outcome.write_ms) >= 270
    assert len(outcome.chores) == 7
    assert (outcome.peak_wal_bytes > 0) == (journal_mode == "wal")
    assert "/api/search" in outcome.routes_served
