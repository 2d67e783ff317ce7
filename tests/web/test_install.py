"""Installed outside the checkout, the command serves the whole UI."""

import re
import shutil
import subprocess

import pytest

from tests.support.hermes import UV
from tests.support.homes import CHECKOUT, git
from tests.support.server import run_server

pytestmark = pytest.mark.slow


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as git would hand it over: no built UI and no node_modules."""
    path = tmp_path_factory.mktemp("clone")
    for name in ("backend", "frontend"):
        unbuilt = shutil.ignore_patterns("node_modules", "dist")
        shutil.copytree(CHECKOUT / name, path / name, ignore=unbuilt)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, path)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        git(path, *arguments)
    return path


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Both copies use one, so that the libraries are installed and compiled only once."""
    uv("venv", path := tmp_path_factory.mktemp("venv"))
    return path


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_an_installed_copy_serves_the_page_and_every_asset(clone, venv, tmp_path, home, source):
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        # This builds the wheel from the sdist, so it tries both.
        uv("build", "--out-dir", tmp_path / "dist", clone)
        [requirement] = (tmp_path / "dist").glob("*.whl")
    uv("pip", "install", "--python", venv, "--reinstall-package", "hermes-watch", requirement)
    command = [venv / "bin/hermes-watch"]
    with run_server("--home", home, command=command, cwd=tmp_path) as server, server.listen():
        page = server.http.get("/costs").text
        linked = set(re.findall(r'"\./assets/([^"]+)"', page))
        [script] = [
            name for name in linked if name.startswith("first-page") and name.endswith(".js")
        ]
        lazy = set(re.findall(r"\./([\w-]+\.js)", server.http.get(f"/assets/{script}").text))
        assert lazy
        assert {server.http.get(f"/assets/{name}").status_code for name in linked | lazy} == {200}
        assert server.get("memory")["total"] == 2
        assert "/api/memory" in server.http.get("/docs").text
        assert "--accent:" in server.http.get("/docs/reference.css").text
    assert list(venv.glob("lib/*/site-packages/hermes_watch/py.typed"))
    assert list(venv.glob("lib/*/site-packages/hermes_watch-*/licenses/LICENSE"))
