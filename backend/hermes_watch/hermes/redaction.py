"""Takes what looks like a credential out of an error message, which can quote a URL or a key."""

import re

_SECRET = re.compile(
    r"(?<=://)[^\s/@]+(?=@)"
    r"|(?<=[?&])[^\s=&]+=[^\s&'\"]+"
    r"|(?i:\bbearer\s+\S+|\b\w{0,30}(?:key|token|secret|password)['\"]?\s*[=:]\s*\S+)"
    r"|\b(?:sk|xox[a-z]|xapp|ghp|github_pat|hf|gsk)[-_][\w-]{8,}"
    r"|(?=[\w:.-]{0,200}\d)[\w:-][\w:.-]{31,}"
)
_MOST_CHARS = 1000


def redact(message: str | None) -> str | None:
    return message and _SECRET.sub("[redacted]", message[:_MOST_CHARS])
