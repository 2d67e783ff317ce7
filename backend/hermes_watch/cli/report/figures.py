"""Formats money and time for the reports."""

from datetime import timedelta

from hermes_watch.core.wording import cost_text, dollars

__all__ = ["cost_text", "dollars", "duration"]


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
