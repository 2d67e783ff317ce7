"""For a command that reads the home by itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_watch.cli.options import refusing_bad_settings
from hermes_watch.settings import Settings, SettingsError, load_settings

if TYPE_CHECKING:
    from hermes_watch.live.hub import Hub


@contextmanager
def open_hub(
    home: Path | None, state_dir: Path | None, config: Path | None, **flags: object
) -> Iterator["Hub"]:
    with refusing_bad_settings():
        settings = load_settings(home=home, state_dir=state_dir, config=config, **flags)
    with hub_of(settings) as hub:
        yield hub


@contextmanager
def hub_of(settings: Settings) -> Iterator["Hub"]:
    # Here, so that --help does not wait for the web stack to load.
    from hermes_watch.app import create_hub
    from hermes_watch.live.hub import UnknownProfileError

    with refusing_bad_settings():
        hub = create_hub(settings)
        try:
            yield hub
        except UnknownProfileError as error:
            raise SettingsError(error) from None
