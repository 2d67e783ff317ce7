"""The [machines.NAME] sections of the config."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator

from hermes_watch.core.model import Section, Token

MOST_MACHINES = 20
_ADDRESS = re.compile(r"(?i:https?)://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d*)?(?:/[\w~./%-]*)?")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class MachineSettings(Section):
    url: str
    token: Token | None = None

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        """The address is served in links, so it may hold no password. It gets one spelling."""
        if not _ADDRESS.fullmatch(url := url.strip()):
            raise ValueError(
                "use an address such as https://vps.example:9330, with no password and no ?"
            )
        parts = urlsplit(url)
        host = parts.netloc.lower().removesuffix(":")
        if parts.port == _DEFAULT_PORTS[parts.scheme]:
            host = host.rpartition(":")[0]
        return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def _short_name(name: str) -> str:
    if not (name.strip() and name.isprintable() and len(name) <= 64):
        raise ValueError("use a name of 1 to 64 printable characters")
    return name


Machines = Annotated[
    dict[Annotated[str, AfterValidator(_short_name)], MachineSettings],
    Field(max_length=MOST_MACHINES),
]
