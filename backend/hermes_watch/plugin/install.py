"""Puts the plugin into a profile, and takes it out. `hermes` itself is not needed for that.

`install` and `remove` yield a sentence for each change as they make it, and none where there is
nothing to do. They raise SourceError with a message that names the file.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hermes_watch.core.user_files import naming, own_like, replace_file
from hermes_watch.hermes.files import read_text
from hermes_watch.hermes.home import Profile
from hermes_watch.plugin.config_text import names_in, with_name

NAME = "hermes-watch"
_SHIPPED = Path(__file__).with_name("shipped")
# Hermes finds a plugin by its manifest, so that is written last.
_FILES = "__init__.py", "plugin.yaml"
_BYTE_ORDER_MARK = "\ufeff"

PluginState = Literal["installed", "outdated", "not_enabled", "not_installed"]


def plugin_folder(profile: Profile) -> Path:
    return profile.path / "plugins" / NAME


def plugin_state(profile: Profile) -> PluginState:
    folder = plugin_folder(profile)
    with naming(folder):
        if not all((folder / name).exists() for name in _FILES):
            return "not_installed"
        is_outdated = bool(_outdated_files(folder))
    with naming(profile.config_file):
        text = read_text(profile.config_file) or ""
        if NAME not in names_in(text, "enabled") or NAME in names_in(text, "disabled"):
            return "not_enabled"
    return "outdated" if is_outdated else "installed"


def install(profile: Profile) -> Iterator[str]:
    # The edit is worked out first, so that a config that cannot be used leaves nothing half done.
    before, after = _edited_config(profile, is_enabled=True)
    folder = plugin_folder(profile)
    with naming(folder):
        for path in folder.parent, folder:
            if not path.is_dir():
                path.mkdir()
                own_like(path, profile.path)
        for name in _outdated_files(folder):
            replace_file(folder / name, (_SHIPPED / name).read_bytes())
            yield f"Wrote {folder / name}"
    if after != before:
        with naming(profile.config_file):
            replace_file(profile.config_file, after.encode())
        yield f"Enabled {NAME} under `plugins` in {profile.config_file}"


def remove(profile: Profile) -> Iterator[str]:
    """What the plugin has recorded stays, like Hermes's other logs."""
    before, after = _edited_config(profile, is_enabled=False)
    if after != before:
        with naming(profile.config_file):
            replace_file(profile.config_file, after.encode())
        yield f"Took {NAME} out of `plugins` in {profile.config_file}"
    if os.path.lexists(folder := plugin_folder(profile)):
        with naming(folder):
            if folder.is_symlink():
                folder.unlink()
            else:
                shutil.rmtree(folder)
        with suppress(OSError):
            folder.parent.rmdir()
        yield f"Deleted {folder}"


def _edited_config(profile: Profile, is_enabled: bool) -> tuple[str, str]:
    """Returns the text before and after, with its own line endings."""
    path = profile.config_file
    with naming(path):
        # The first read refuses what is not a small file of text.
        before = "" if read_text(path) is None else path.read_bytes().decode()
        mark = _BYTE_ORDER_MARK * before.startswith(_BYTE_ORDER_MARK)
        text = with_name(before.removeprefix(mark), "enabled", NAME, is_enabled)
        return before, mark + with_name(text, "disabled", NAME, False)


def _outdated_files(folder: Path) -> list[str]:
    return [
        name
        for name in _FILES
        if not (folder / name).is_file()
        or (folder / name).read_bytes() != (_SHIPPED / name).read_bytes()
    ]
