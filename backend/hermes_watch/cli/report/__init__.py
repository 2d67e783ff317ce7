"""`hermes-watch report` has one module for each report. None needs a running server."""

import typer

from hermes_watch.cli.report.context import context
from hermes_watch.cli.report.costs import costs
from hermes_watch.cli.report.digest import digest
from hermes_watch.cli.report.memwatch import memwatch
from hermes_watch.cli.report.whole import whole

app = typer.Typer(subcommand_metavar="[REPORT]")
app.callback(invoke_without_command=True)(whole)
for command in (context, costs, digest, memwatch):
    app.command()(command)
