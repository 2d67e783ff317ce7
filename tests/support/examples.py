"""Fewer examples for the property tests in which each one builds a home."""

from hypothesis import HealthCheck, settings


def examples(percent):
    """A share of what the profile asks for: 100 by default, and 2,000 when exploring."""
    count = settings().max_examples * percent // 100
    return settings(max_examples=count, suppress_health_check=list(HealthCheck))
