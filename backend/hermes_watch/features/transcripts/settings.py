"""The config's [transcripts] section."""

from hermes_watch.core.checks import Amount
from hermes_watch.core.model import Section
from hermes_watch.units import DAY_S


class TranscriptLimits(Section):
    max_size_mb: Amount = 1024
    max_age_days: Amount = 730

    @property
    def max_bytes(self) -> int:
        return int(self.max_size_mb * 2**20)

    def too_old_until(self, now: float) -> float:
        return now - self.max_age_days * DAY_S
