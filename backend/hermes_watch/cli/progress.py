"""A line on standard error while a long command works. Only a terminal gets it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hermes_watch.cli.output import printable


@contextmanager
def progress(describe: Callable[[], str]) -> Iterator[None]:
    """Shows a passing status line, on a terminal only. Another thread calls `describe`."""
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
