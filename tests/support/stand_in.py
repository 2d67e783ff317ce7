"""Real processes that are started the way Hermes's are."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from hermes_watch.demo.files import write
from tests.support.server import read_line

# Holds 60 MB, starts the commands in CHILDREN, and ends with them when its input closes.
STAND_IN = """
import json, os, subprocess, sys
held = b"x" * 60 * 2**20
children = [subprocess.Popen(command) for command in json.loads(os.environ["CHILDREN"])]
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def start(tmp_path, home):
    with ExitStack() as stack:

        def start(*arguments, program="hermes", hermes_home=home, children=()):
            write(tmp_path / "bin" / program, STAND_IN)
            process = subprocess.Popen(
                [sys.executable, tmp_path / "bin" / program, *arguments],
                env=os.environ
                | {"HERMES_HOME": str(hermes_home), "CHILDREN": json.dumps(children)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            read_line(stack.enter_context(process))
            return process

        yield start
