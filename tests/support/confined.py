"""Commands that start hermes-watch with less than the tests have. Linux only."""

import os
import shlex
import shutil
import subprocess

import pytest

from tests.support.server import COMMAND

NOBODY = 65534


def _under(*wrapper):
    try:
        subprocess.run([*wrapper, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"This system does not allow {shlex.join(wrapper)}.")
    return *wrapper, *COMMAND


def bound_by_permissions():
    """Root reads any file, until it is in a user namespace that does not map it."""
    return _under("unshare", "--user") if os.geteuid() == 0 else COMMAND


def with_mount(*arguments):
    """Only the server sees the mount. Others reach it through /proc/<pid>/root."""
    script = f'mount {shlex.join(map(str, arguments))} && exec "$@"'
    return _under("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")


def without_file_watches():
    """The limit is that of the server's own user namespace."""
    script = 'echo 0 >/proc/sys/user/max_inotify_watches && exec "$@"'
    return _under("unshare", "--map-root-user", "sh", "-c", script, "sh")


def as_another_user():
    """One that may read anything, since the interpreter can lie in a private folder."""
    identity = (
        f"--reuid={NOBODY}",
        f"--regid={NOBODY}",
        "--clear-groups",
        "--securebits=+no_setuid_fixup",
    )
    return _under(
        "setpriv", *identity, *(f"--{s}-caps=+dac_read_search" for s in ("inh", "ambient"))
    )


def with_memory_cap(megabytes):
    return _under("prlimit", f"--data={megabytes * 2**20}")


def among_its_own_processes():
    """Neither it nor what it starts can see or signal any other process."""
    unshare = shutil.which("unshare") or "unshare"
    return _under(unshare, "--map-root-user", "--pid", "--mount-proc", "--kill-child")
