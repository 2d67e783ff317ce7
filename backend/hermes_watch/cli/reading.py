"""Lets a command read the home without a server, through the same core that the server uses."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

from hermes_watch.cli.output import progress
from hermes_watch.errors import SettingsError

if TYPE_CHECKING:
    from hermes_watch.core.core import Core
    from hermes_watch.settings import Settings

T = TypeVar("T")


@contextmanager
def refusing_bad_settings() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        typer.echo(f"hermes-watch: {error}", err=True)
        raise typer.Exit(2) from None


def load_settings(**flags: object) -> "Settings":
    # Settings load every feature, which --help must not wait for.
    from hermes_watch import settings

    return settings.load_settings(**flags)


@contextmanager
def open_core(
    home: Path | None, state_dir: Path | None, config: Path | None, **flags: object
) -> Iterator["Core"]:
    from hermes_watch.app import create_core
    from hermes_watch.core.core import UnknownProfileError

    with refusing_bad_settings():
        settings = load_settings(home=home, state_dir=state_dir, config=config, **flags)
        with closing(create_core(settings)) as core:
            try:
                yield core
            except UnknownProfileError as error:
                raise SettingsError(error) from None


def ask(core: "Core", question: Callable[[], T]) -> T:
    """Shows the progress of any scan that the answer waits for."""

    def describe() -> str:
        scans = (f"{problem.source}: {problem.message}" for problem in core.cache.scans())
        return next(scans, "Reading the home")

    with progress(describe):
        return core.retrying(question)
