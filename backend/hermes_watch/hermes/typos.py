"""Explains why a line that looks right does not parse."""

import re

_CAUSES = {
    "\u00a0": "a no-break space; use a plain one",
    "[\u201c\u201d\u2018\u2019]": "curly quotes; use straight ones",
    "^ *```": "a Markdown fence; remove it",
}
_CAUSES_IN = {
    "JSON": {r"^\s*(//|/\*|#)": "a comment, which JSON does not allow"},
    "YAML": {"^ *\t": "a tab in its indent; use spaces"},
    "TOML": {},
}


def likely_typo(text: str, line_number: int, language: str) -> str:
    """Returns a sentence to append, or "". It never quotes the line, which may hold a key."""
    lines, causes = text.split("\n"), _CAUSES | _CAUSES_IN[language]
    # A parser often stumbles only on the line after.
    for number in line_number, line_number - 1:
        for pattern, cause in causes.items():
            if 0 < number <= len(lines) and re.search(pattern, lines[number - 1]):
                return f" Line {number} has {cause}."
    return ""
