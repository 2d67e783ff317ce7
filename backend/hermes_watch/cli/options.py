"""What the commands share: their options, and how they refuse."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hermes_watch.settings import SettingsError

HomeOption = Annotated[
    Path | None, typer.Option(help="The Hermes home.", show_default="as Hermes finds it")
]
StateDirOption = Annotated[
    Path | None, typer.Option(help="Where our own state is kept.", show_default="your state folder")
]
ConfigOption = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]
InkDirOption = Annotated[
    list[Path] | None, typer.Option(help="Also read the ink transcripts there. May be repeated.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@contextmanager
def refusing_bad_settings() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        typer.echo(f"hermes-watch: {error}", err=True)
        raise typer.Exit(2) from None
