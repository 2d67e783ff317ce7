"""Notices a mount that accepts watches and then gives no events, as network file systems do."""

import logging
from collections.abc import Iterable, Iterator

from hermes_watch.live.watched import Watched

# Now and then the timer merely beats the event to a change.
_IN_A_ROW = 3

log = logging.getLogger(__name__)


class Silence:
    def __init__(self) -> None:
        self.noticed = False

    def heard(self, changed: Iterable[Watched]) -> Iterator[Watched]:
        """Passes on the changes that events told of."""
        for watched in changed:
            watched.unheard_changes = 0
            yield watched

    def unheard(self, changed: Iterable[Watched]) -> Iterator[Watched]:
        """Passes on the changes that only the timer found."""
        for watched in changed:
            watched.unheard_changes += watched.source.is_on_disk
            if watched.unheard_changes == _IN_A_ROW and not self.noticed:
                self.noticed = True
                log.warning(
                    "%s changes without file events, so it is shown late. Start with --poll.",
                    watched.source.path,
                )
            yield watched
