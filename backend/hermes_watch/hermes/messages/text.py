"""What the text of a message holds: parts, a compaction's summary, or a turn that nobody typed."""

import json
import re
from contextlib import suppress
from typing import Any

from hermes_watch.hermes.values import as_list, as_map
from hermes_watch.masking import masked_start

PREVIEW_CHARS = 120
STRUCTURED_PREFIX = "\0json:"
# Hermes puts this for an image when it flattens a message itself.
IMAGE = "[screenshot]"

_SUMMARY_OPENINGS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_MERGED_OPENING = "[PRIOR CONTEXT"
_MERGED_DELIMITER = re.compile(r"\[END OF PRIOR CONTEXT[^\]]*\]")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_CRON_PROMPT = "[IMPORTANT: You are running as a scheduled cron job"
_STEER = re.compile(
    r"\s*\[OUT-OF-BAND USER MESSAGE[^\]]*\]\n(.*)\n\[/OUT-OF-BAND USER MESSAGE\]\s*", re.DOTALL
)
_AFTER_CHANNEL_CONTEXT = "\n\n[New message]\n"
# The first that matches names the turn. In a group chat the sender's name can come first.
_LABELS = {
    "heartbeat": r"\[heartbeat\b|\[/loop wakeup",
    "cron": r"\[Cron delivery:|\[IMPORTANT: You are running as a scheduled cron",
    "skill": r"\[(?:IMPORTANT|SYSTEM): The user has invoked the"
    r'|\[IMPORTANT: The "[^"\n]*" skill is auto-loaded',
    "process": r"\[(?:IMPORTANT|SYSTEM): Background process",
    "subagent": r"\[ASYNC DELEGATION",
    "goal": r"\[Continuing toward|\[Goal set\]|\[The work looks complete",
    "system": r"\[IMPORTANT:|\[System:|\[Your active task list|\[Delivered from"
    r"|\[STILL IN PROGRESS|\[Planning state preserved"
    r"|Continue from the compressed conversation context above\."
    r"|You've reached the maximum number of tool-calling iterations"
    # A note can also stand in front of what the user wrote.
    r"|\[(?:System note|Note: model was just switched)\b(?:(?!\]\n\n\S).)*$",
}
_INJECTED = re.compile(
    r"\s*(?:\[[^\]\n]{1,40}\] )??(?:"
    + "|".join(f"(?P<{label}>{pattern})" for label, pattern in _LABELS.items())
    + ")",
    re.IGNORECASE | re.DOTALL,
)


def parse_json(text: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(text, strict=False)
    return None


def plain_text(content: str | None) -> str:
    """Returns a message's text, with a placeholder for each inline image."""
    if not content or not content.startswith(STRUCTURED_PREFIX):
        return content or ""
    return text_of_parts(parse_json(content.removeprefix(STRUCTURED_PREFIX)))


def text_of_parts(parts: Any) -> str:
    parts = as_map(parts).get("content", parts)
    texts = []
    for part in as_list(parts):
        text = part if isinstance(part, str) else as_map(part).get("text")
        if isinstance(text, str):
            texts.append(text)
        elif "image" in str(as_map(part).get("type")):
            texts.append(IMAGE)
    return "\n".join(texts)


def split_summary(text: str) -> tuple[str, str | None]:
    """Returns the message's own words, and the summary that it carries, if any."""
    if text.startswith(_MERGED_OPENING) and (delimiter := _MERGED_DELIMITER.search(text)):
        own = text[text.index("]") + 1 : delimiter.start()]
        return own.strip(), _summary_and_rest(text[delimiter.end() :].strip())[0]
    if text.startswith(_SUMMARY_OPENINGS):
        summary, own = _summary_and_rest(text)
        return own, summary
    return text, None


def _summary_and_rest(text: str) -> tuple[str, str]:
    summary, *rest = _SUMMARY_END.split(text, maxsplit=1)
    opening, _, body = summary.partition("\n")
    # The first line is Hermes's instruction to the model, where it ends by announcing the rest.
    if not (opening.startswith(_SUMMARY_OPENINGS) and opening.rstrip().endswith(":")):
        body = re.sub(r"^\[CONTEXT [^\]]*\]:?", "", summary)
    return body.strip(), "".join(rest).strip()


def injected_label(text: str) -> str | None:
    """Returns what kind of automatic turn this is, or None if the user typed it."""
    found = _INJECTED.match(text)
    if found and found.lastgroup == "skill" and _CRON_PROMPT in text:
        return "cron"
    return found.lastgroup if found else None


def without_steer_frame(text: str) -> str:
    """Newer Hermes stores what the user sent in mid-turn inside a frame meant for the model."""
    return found[1] if (found := _STEER.fullmatch(text)) else text


def without_channel_context(text: str) -> str:
    """In a group chat, the gateway puts what others have said in front of the user's words."""
    return text.partition(_AFTER_CHANNEL_CONTEXT)[2].strip() or text


def preview_of(text: str) -> str | None:
    line = " ".join(masked_start(text, 20 * PREVIEW_CHARS).split())
    return f"{line[: PREVIEW_CHARS - 1]}…" if len(line) > PREVIEW_CHARS else line or None
