"""The real command in a process of its own, without the second or two that its imports take.

The process is forked from one that has imported the server and has run nothing.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection

from hermes_watch.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["__main__", "hermes_watch.cli.serve", __name__])


class ForkedCommand:
    """Has what the tests use of `subprocess.Popen`. Its standard output is a pipe of text."""

    def __init__(self, arguments, stderr=None, cwd=".", variables=()):
        reading, writing = os.pipe()
        self.args, self.stdout = arguments, os.fdopen(reading)
        errors = os.dup(stderr.fileno() if stderr else 2)
        # A Connection is how multiprocessing hands a descriptor to a new process.
        with Connection(writing) as output, Connection(errors) as errors:
            given = arguments, os.path.abspath(cwd), os.environ | dict(variables), output, errors
            self._process = _FORKS.Process(target=_run, args=given)
            self._process.start()
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.wait()

    def send_signal(self, number):
        if self._process.is_alive():
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.is_alive():
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self._process.exitcode


def run_forked(*arguments, **options):
    """As `subprocess.run` with its output captured. `variables` add to the environment."""
    arguments = list(map(str, arguments))
    with tempfile.TemporaryFile("w+") as errors:
        with ForkedCommand(arguments, errors, **options) as process:
            output = process.stdout.read()
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, process.wait(), output, errors.read())


def _run(arguments, cwd, environment, output, errors):
    for descriptor, given in enumerate((output, errors), start=1):
        with given:
            os.dup2(given.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    sys.argv = ["hermes-watch", *arguments]
    main()
