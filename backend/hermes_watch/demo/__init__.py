"""An invented Hermes home, and a process that keeps writing to it. The readers cannot tell."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hermes_watch.demo.deleted_profile import record_deleted_profile
from hermes_watch.demo.history import build_home, record_upgrade
from hermes_watch.demo.pruning import prune_old_conversations
from hermes_watch.demo.timeline import record_past_events


def state_dir_of(home: Path) -> Path:
    """Returns a folder of the demo's own, since invented processes must not join real history."""
    return home.with_name("state")


@contextmanager
def demo_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(
        prefix="hermes-watch-demo-", ignore_cleanup_errors=True
    ) as tmp:
        home = Path(tmp).resolve() / "hermes"
        prune_old_conversations(home, state_dir_of(home))
        build_home(home)
        record_upgrade(state_dir_of(home))
        record_deleted_profile(home, state_dir_of(home))
        record_past_events(state_dir_of(home))
        # It ends when its standard input closes: on leaving this block, or if we are killed.
        command = [sys.executable, "-m", "hermes_watch.demo.gateway", str(home)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
            yield home
