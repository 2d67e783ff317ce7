"""Parses memory traces, which hold one JSON sample on each line."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from hermes_watch.hermes.home import Profile

MAX_TRACE_BYTES = 512 * 2**20

_Amount = Annotated[float, msgspec.Meta(ge=0, lt=2**31)]


class Sample(msgspec.Struct, gc=False):
    t: Annotated[float, msgspec.Meta(ge=0, lt=10**10)]
    rss_kb: _Amount
    heap_used_kb: _Amount | None = None
    external_kb: _Amount | None = None
    mounted: _Amount | None = None
    peak_mounted: _Amount | None = None
    threads: _Amount | None = None
    descriptors: _Amount | None = None
    """These two are our own. Each holds until a later line gives it again."""


_DECODER = msgspec.json.Decoder(Sample)


def trace_folder(profile: Profile) -> Path:
    return profile.path / "logs" / "memwatch"


def pid_of(trace_id: str) -> int | None:
    """An id is <boot>-<pid>, and <boot> has hyphens of its own."""
    found = re.fullmatch(r".+-([0-9]{1,10})", trace_id)
    return int(found[1]) if found else None


def parse_samples(lines: bytes) -> list[Sample | None]:
    """None stands for a line that is not a sample."""
    with suppress(msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return [*_DECODER.decode_lines(lines)]
    return [parse_sample(line) for line in lines.split(b"\n") if line.strip()]


def parse_sample(line: bytes) -> Sample | None:
    try:
        return _DECODER.decode(line.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return None
