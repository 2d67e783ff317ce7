"""The commands share these options, and this way of refusing a bad setting."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hermes_watch.errors import SettingsError

HomeOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The Hermes home; by default where Hermes finds it."),
]
StateDirOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where hermes-watch keeps its own state.")
]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
InkDirOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="Also read the Ink transcripts there. May be repeated."),
]
ProfileOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="One profile; all by default.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@contextmanager
def refusing_bad_settings() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        typer.echo(f"hermes-watch: {error}", err=True)
        raise typer.Exit(2) from None
