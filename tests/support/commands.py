"""Every command of the command line."""

from typer.main import get_command
from typer.testing import CliRunner

from hermes_watch.cli import app


def every_command(command=None, words=("hermes-watch",)):
    """Pairs of a command's whole name and the command."""
    command = command or get_command(app)
    # A group that only holds other commands runs nothing itself.
    if getattr(command, "invoke_without_command", True):
        yield " ".join(words), command
    for name, child in getattr(command, "commands", {}).items():
        yield from every_command(child, (*words, name))


def flags_of(command):
    return [name for each in command.params for name in each.opts if name.startswith("--")]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))
