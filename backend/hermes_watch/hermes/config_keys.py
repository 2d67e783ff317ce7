"""Lists the keys of config.yaml, with the few values that are sure to be no secret.

Any other value can be a password, and even a salted hash of a password can be guessed offline. So
those have only a fingerprint, which is for comparing within this process and is never saved.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_yaml_map
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask, masked_start

# YAML's aliases can make a small file unfold without end.
_MOST_NODES, _MOST_DEPTH, _MOST_CHARS = 50_000, 12, 200
_PRIVATE = re.compile(
    r"(?:^|[._-])(?:env|environment|headers|args|extra_body|secrets?|token|key|pass\w*|pin)(?:\.|$)"
)
_NAMES = re.compile(
    r"(?:^|[._])(?:model|provider|backend|mode|engine|effort|timezone|personality|skin|toolsets)$"
    r"|^model\.default$|^(?:plugins|skills)\.(?:en|dis)abled$|^platform_toolsets\.\w+$"
)
_NUMBERS = re.compile(
    r"(?:^|[._])(?:max|min|limit|timeout|threshold|ratio|length|size|count|interval|retries|ttl"
    r"|turns|days|hours|minutes|seconds|version|temperature|protect)(?:_\w+)?$"
)
_WORD = re.compile(r"(?!.*://)[\w./:+-]{0,80}")


@dataclass(frozen=True)
class ConfigKeys:
    values: dict[str, str | None]
    """This has every key, with None for a value that may be secret."""
    fingerprints: dict[str, int] = field(repr=False)


def read_config_keys(path: Path) -> ConfigKeys:
    found: dict[str, list[object]] = defaultdict(list)
    nodes = list(islice(_nodes("", read_yaml_map(path), 0), _MOST_NODES))
    if len(nodes) == _MOST_NODES:
        raise SourceError("too_large", "Holds too many settings to compare.")
    for key, value in nodes:
        if value is not None and not isinstance(value, dict | list):
            found[masked_start(encodable(key), _MOST_CHARS)].append(value)
    return ConfigKeys(
        {key: _shown(key.lower(), values) for key, values in found.items()},
        {key: hash(repr(values)) for key, values in found.items()},
    )


def _nodes(key: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
    """The items of a list share its key, since their places shift."""
    yield key, value
    if depth < _MOST_DEPTH and isinstance(value, dict):
        for name, item in value.items():
            yield from _nodes(f"{key}.{name}" if key else str(name), item, depth + 1)
    elif depth < _MOST_DEPTH and isinstance(value, list):
        for item in value:
            yield from _nodes(key, item, depth + 1)


def _shown(key: str, values: list[object]) -> str | None:
    if _PRIVATE.search(key) or not all(_is_plain(key, value) for value in values):
        return None
    text = ", ".join(str(v).lower() if isinstance(v, bool) else str(v) for v in values)
    return text if len(text) <= _MOST_CHARS and mask(text) == text else None


def _is_plain(key: str, value: object) -> bool:
    if isinstance(value, bool):
        return True
    if isinstance(value, int | float):
        return bool(_NUMBERS.search(key))
    return isinstance(value, str) and bool(_NAMES.search(key) and _WORD.fullmatch(value))
