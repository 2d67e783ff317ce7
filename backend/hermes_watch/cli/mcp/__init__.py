"""`hermes-watch mcp` lets an agent ask what the pages answer, over standard input and output."""

import json
import sys
from functools import partial
from typing import Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.reading import load_settings, open_core


def mcp(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Only print the entry for Hermes's config.yaml.")
    ] = False,
) -> None:
    """Give an agent read-only tools, as an MCP server.

    Hermes starts it by itself, and it needs no other server.
    """
    if as_json:
        # Hermes passes on few variables, so the entry names all that they may have chosen.
        with open_core(home, state_dir, config) as core:
            places = {"--home": core.home.root, "--state-dir": core.state_dir}
            if core.settings.config:
                places["--config"] = core.settings.config.absolute()
        flags = [str(word) for pair in places.items() for word in pair]
        entry = {"command": sys.executable, "args": ["-m", "hermes_watch", "mcp", *flags]}
        typer.echo(json.dumps({"mcp_servers": {"watch": entry}}, indent=2))
        return
    from hermes_watch.cli.mcp.server import serve

    # Each question reads the settings, so the agent is told of a bad edit, and can pass that on.
    serve(partial(load_settings, home=home, state_dir=state_dir, config=config))
