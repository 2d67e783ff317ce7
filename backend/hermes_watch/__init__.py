"""A live, read-only dashboard and JSON API over a Hermes Agent home."""

from importlib.metadata import version

__version__ = version("hermes-watch")
