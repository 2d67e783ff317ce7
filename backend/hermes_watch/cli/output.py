"""Prints to a terminal, where text from the home must not act as control codes."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from hermes_watch.core.model import Problem

_PIPED_WIDTH = 1000


def printable(text: str) -> str:
    """Removes control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str | None]], numeric: Iterable[str] = ()
) -> None:
    """A cell that is None reads "unknown". The columns named in `numeric` align right."""
    # Rich is imported here, so that the server does not pay for it.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    right = set(numeric)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text("unknown", "dim") if c is None else Text(printable(c)) for c in row))
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)


def say(text: str) -> None:
    """Prints on standard error, since standard output is for the answer."""
    typer.echo(printable(f"hermes-watch: {text}"), err=True)


def print_problems(problems: Iterable["Problem"]) -> None:
    for problem in problems:
        say(f"{problem.source}: {problem.message}")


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
