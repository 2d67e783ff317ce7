"""Remembers, in a file beside the config, how things stood before `setup` changed them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from hermes_watch.errors import SettingsError
from hermes_watch.setup.steps import saved_text


class Edit(BaseModel):
    before: Any
    written: Any

    def undone(self, now: Any) -> Any:
        """Whatever the user has changed since then stays."""
        if now == self.written:
            return self.before
        if not isinstance(now, list):
            return now
        before, written = as_urls(self.before), as_urls(self.written)
        kept = [url for url in now if url in before or url not in written]
        return kept + [url for url in before if url not in written and url not in kept] or None


class Record(BaseModel):
    """Each text is None where the file did not exist."""

    text_before: str | None = None
    text_written: str | None = None
    """While the config still reads so, it is given back byte for byte."""
    edits: dict[str, Edit] = {}
    had_plugin: dict[Path, bool] = {}
    """This is by the folder of each profile whose plugin was changed."""
    service_texts: dict[Path, str | None] = {}
    had_service_enabled: bool = False


def record_path(config: Path) -> Path:
    return config.with_name(f"{config.name}.undo")


def read_record(config: Path) -> Record | None:
    text = saved_text(path := record_path(config))
    try:
        return None if text is None else Record.model_validate_json(text)
    except ValidationError:
        raise SettingsError(f"{path}: damaged; delete it to go on without an undo") from None


def as_urls(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])
