"""Tells whether a text holds some words."""

from collections.abc import Sequence

from hermes_watch.masking import mask


def holds_all(text: str, folded_words: Sequence[str]) -> bool:
    """A secret is not searched, or guesses could spell it out letter by letter."""
    if not _all_in(text, folded_words):
        return False
    return (masked := mask(text)) is text or _all_in(masked, folded_words)


def must_stand_alone(word: str) -> bool:
    """A word such as "AI" is part of too many others to be looked for inside them."""
    return len(word) <= 2 and word.isascii() and word.isalnum()


def _all_in(text: str, folded_words: Sequence[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in folded_words)
