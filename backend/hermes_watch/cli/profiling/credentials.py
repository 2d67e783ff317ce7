"""Keeps what looks like a credential away from a scenario, and out of the history."""

import re
import shlex
from collections.abc import Mapping, Sequence

from hermes_watch.masking import MASK, find_secrets, mask

# This is wider than what masking takes for a secret's name, since a wrong guess costs nothing here.
_SECRET_NAME = re.compile(
    r"KEY|TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH(?!OR(?:_|$))|COOKIE|PRIVATE|BEARER"
    r"|WEBHOOK|CONNECTION_?STRING|KUBECONFIG|NETRC|(?:^|[_-])(?:PASS|PAT|DSN|JWT|SID|CREDS?)(?:$|[_-])"
    r"|[_-]PWD$|SESSION$|^AWS_",
    re.IGNORECASE,
)
_MASK = "***"


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """Drops Hermes's own variables too, since they lead back to the real home."""
    return {
        name: value
        for name, value in environment.items()
        if not (name.startswith("HERMES_") or _SECRET_NAME.search(name)) and not find_secrets(value)
    }


def masked(command: Sequence[str]) -> str:
    words = []
    for before, word in zip(["", *command], command, strict=False):
        name, equals, _ = word.partition("=")
        if before.startswith("--") and "=" not in before and _SECRET_NAME.search(before):
            words.append(word if word.startswith("-") else _MASK)
        elif equals and re.fullmatch(r"[\w-]+", name) and _SECRET_NAME.search(name):
            words.append(f"{name}={_MASK}")
        else:
            words.append(mask(word).replace(MASK, _MASK))
    return shlex.join(words)
