"""Turning a good document or text into an odd one."""

import re

ODD_VALUES = [
    None, True, False, 0, -1, 0.5, 1e-320, 2**31, 2**63 - 1, 10**30, 1e308, float("inf"),
    float("nan"), "", " ", "0", "1e999", "nan", "²", "٣", "\0", "a\ud800", "a/../b", "é" * 300,
    "{}", "[1", '{"a": null}', "\0json:[{}]", "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59", "0001-01-02", "9999-12-31T00:00:00+00:00", "1970-01-01",
    "* * 30 2 *", "*/0 * * * *", "@yearly", "0 0 L * *", "0 0 * * 1#5", "R R * * *",
    [], [[]], [None], [{}], ["a", 1], {}, {"": None}, {"a": {"a": []}}, {"a\ud800": {"a": 1}},
]  # fmt: skip
_ODD_WORDS = [
    "", "\n", "\r", "\0", "-1", "9" * 30, "9" * 5000, "0000", "9999", "99", "²", "٣", "\ufeff",
    "\x1b[", "\u2028", "[", "]", ":", "'", "---", "*a", "&a", "!!binary", "!!set", "{", "? ",
]  # fmt: skip


def odd_document(good, rng):
    """Some values, at any depth, are replaced by others of any type."""
    share = rng.choice([0.03, 0.1, 0.3])

    def visit(value):
        if rng.random() < (share / 4 if isinstance(value, dict | list) else share):
            return rng.choice(ODD_VALUES)
        if isinstance(value, dict):
            return {key: visit(each) for key, each in value.items() if rng.random() > share / 4}
        return [*map(visit, value)] if isinstance(value, list) else value

    return visit(good)


def odd_text(good, rng):
    """Some words, numbers and marks are replaced."""
    share = rng.choice([0.01, 0.03, 0.1])
    return re.sub(
        r"(?s)[A-Za-z]+|[0-9]+|.",
        lambda found: rng.choice(_ODD_WORDS) if rng.random() < share else found[0],
        good,
    )
