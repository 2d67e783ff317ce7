"""Sends finished turns to an OpenTelemetry receiver."""

from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.scheduler import Job


def _send(core: Core) -> None:
    if (settings := core.settings.otlp).endpoint:
        # The import is here so that protobuf takes memory only where it is used.
        from hermes_watch.otlp.sender import send

        send(core, settings)


SEND_SPANS = Job("send_spans", _send, every_s=15, least_gap_s=10, start_after_s=5)
OTLP = Feature("otlp", jobs=[SEND_SPANS])
