"""`hermes-watch report`: one module per report. None needs a running server."""

import typer

from hermes_watch.cli.report.context import context
from hermes_watch.cli.report.costs import costs

app = typer.Typer(help="Print a report. No server is needed.", no_args_is_help=True)
app.command()(context)
app.command()(costs)
