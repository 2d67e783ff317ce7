"""`hermes-watch report`: one module per report. None needs a running server."""

import typer

from hermes_watch.cli.report.context import context
from hermes_watch.cli.report.costs import costs
from hermes_watch.cli.report.memwatch import memwatch

app = typer.Typer(help="Print a report. No server is needed.", no_args_is_help=True)
for command in (context, costs, memwatch):
    app.command()(command)
