"""For tests that write something today, and expect it among today's or this month's figures."""

import time

from hermes_watch.units import DAY_S
from tests.support.server import PATIENCE_S

# Such a test dates its writes up to a few seconds back.
_AFTER_MIDNIGHT_S = 5


def keep_clear_of_midnight(utc_offset_s=0):
    """Waits for the next day if this one could end during the test."""
    into_day_s = (time.time() + utc_offset_s) % DAY_S
    if into_day_s < _AFTER_MIDNIGHT_S or DAY_S - into_day_s < 2 * PATIENCE_S:
        time.sleep((_AFTER_MIDNIGHT_S - into_day_s) % DAY_S)
