import json
import sys

import pytest

from hermes_watch.demo.files import write

# Notes how it was called, and then does what the test has put beside it.
_STAND_IN = f"""#!{sys.executable} -S
import json, os, sys, time
here = os.path.dirname(sys.argv[0])
with open(here + "/calls", "a") as calls:
    call = dict(words=sys.argv[1:], variables=dict(os.environ), pid=os.getpid())
    print(json.dumps(call), file=calls)
def wait_for(name):
    deadline = time.monotonic() + 60
    while not os.path.exists(here + "/" + name) and time.monotonic() < deadline:
        time.sleep(0.02)
exec(open(here + "/code").read())
"""


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        write(folder / "hermes", _STAND_IN)
        (folder / "hermes").chmod(0o755)
        write(folder / "calls", "")
        self.does("print('Done.')")

    def does(self, code):
        write(self.folder / "code", code)

    def release(self):
        (self.folder / "go").touch()

    def calls(self, field="words"):
        lines = (self.folder / "calls").read_text().splitlines()
        return [json.loads(line)[field] for line in lines]


@pytest.fixture
def program(tmp_path, monkeypatch):
    """It is the only `hermes` that can be found."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    yield (stand_in := StandIn(tmp_path / "bin"))
    stand_in.release()
