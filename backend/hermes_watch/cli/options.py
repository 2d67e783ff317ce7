"""The commands share these options."""

from pathlib import Path
from typing import Annotated

import typer

Home = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The Hermes home; by default where Hermes finds it."),
]
StateDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where hermes-watch keeps its own state.")
]
Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A TOML file of settings, in place of the default one."),
]
InkDir = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        help="Also read the Ink transcripts there, or in its .ink folder. May be repeated.",
    ),
]
Profile = Annotated[str | None, typer.Option(metavar="NAME", help="One profile; all by default.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
