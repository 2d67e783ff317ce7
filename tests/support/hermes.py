"""The real Hermes from PyPI, in its own environment, with no way out of the machine."""

import fcntl
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from hermes_watch.demo.files import write_json
from tests.support.homes import CHECKOUT
from tests.support.model_server import MODEL, run_model_server

VERSION = "0.19.0"
# A new install compiles its code as it first runs, which takes minutes on a busy machine.
HERMES_PATIENCE_S = 300
# `uv run` names itself in this variable.
UV = os.environ.get("UV", "uv")


def install_hermes(extra=""):
    """Kept between runs, apart for each extra. Returns the folder of its programs."""
    venv = (CHECKOUT / ".cache" / f"hermes-{VERSION}-{extra}".rstrip("-")).resolve()
    program = venv / "bin/hermes"
    create = ["venv", "--allow-existing", "--no-project", "--python", ">=3.11,<3.14", venv]
    install = ["pip", "install", "--python", venv, f"hermes-agent[{extra}]=={VERSION}"]
    install += "--reinstall-package", "hermes-agent"
    venv.mkdir(parents=True, exist_ok=True)
    # Workers ask at the same time, and one must not make it anew while another runs Hermes.
    with (venv / "installed").open("a+") as installed:
        fcntl.flock(installed, fcntl.LOCK_EX)
        is_whole = os.fstat(installed.fileno()).st_size and (venv / "bin/python").exists()
        # The program names its interpreter, so it no longer runs once the checkout has moved.
        if not (is_whole and str(venv) in program.read_text()):
            for arguments in create, install:
                subprocess.run([UV, "--quiet", *arguments], check=True)
            installed.write(VERSION)
    return venv / "bin"


@contextmanager
def sealed_environment(programs, home):
    """Hermes's update check and model catalogues have no switch, so its proxy is a closed port."""
    with socket.socket() as closed:
        # Bound, so that nothing else can take the port, but never listening.
        closed.bind(("127.0.0.1", 0))
        dead_proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {
            "HOME": str(home.parent),
            "HERMES_HOME": str(home),
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            **dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), dead_proxy),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), dead_proxy),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1"),
        }


class Hermes:
    def __init__(self, programs, home, model, stack):
        self.model, self._programs, self._stack = model, programs, stack
        self._environment = stack.enter_context(sealed_environment(programs, home))
        self._config, self._config_file = {}, home / "config.yaml"
        self.route = {"provider": "custom", "base_url": model.url, "api_key": "not-a-key"}
        self.configure(
            model={"default": MODEL, **self.route},
            platform_toolsets={"cli": ["terminal", "memory"]},
            security={"tirith_enabled": False, "allow_lazy_installs": False},
            model_catalog={"enabled": False},
            lsp={"enabled": False},
        )

    def configure(self, **sections):
        """Replaces these sections of config.yaml."""
        self._config |= sections
        write_json(self._config_file, self._config)

    def python(self, code, text):
        """Runs `code` where it can import Hermes, with `text` as its input."""
        command = [self._programs / "python", "-c", code]
        return subprocess.check_output(
            command, input=text, text=True, env=self._environment, timeout=HERMES_PATIENCE_S
        )

    def start(self, *arguments, program="hermes", cwd=None, stdin=subprocess.DEVNULL, **options):
        process = subprocess.Popen(
            [self._programs / program, *arguments],
            cwd=cwd or self._environment["HOME"],
            env=self._environment,
            stdin=stdin,
            **options,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="session")
def hermes_programs():
    return install_hermes()


@pytest.fixture
def hermes(hermes_programs, home):
    with ExitStack() as stack:
        yield Hermes(hermes_programs, home, stack.enter_context(run_model_server()), stack)
