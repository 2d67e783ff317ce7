"""A line on standard error while a long command works. Only a terminal gets it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from hermes_watch.cli.output import printable

if TYPE_CHECKING:
    from hermes_watch.live.hub import Hub


@contextmanager
def progress(describe: Callable[[], str]) -> Iterator[None]:
    """`describe` is called from another thread. The line is erased at the end."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    began, spinner = time.monotonic(), Spinner("line")

    def line() -> Spinner:
        spinner.text = Text(f"{printable(describe())} ({time.monotonic() - began:.0f} s)")
        return spinner

    console = Console(stderr=True)
    with Live(console=console, get_renderable=line, transient=True, redirect_stdout=False):
        yield


def reading_progress(hub: "Hub") -> AbstractContextManager[None]:
    def describe() -> str:
        if not (reads := hub.cache.reads_under_way()):
            return "Reading the home"
        # The last to begin is the one that the others wait for.
        topic, profile, share = reads[-1]
        return f"Reading {topic} of the profile {profile}" + (f", {share:.0%}" if share else "")

    return progress(describe)
