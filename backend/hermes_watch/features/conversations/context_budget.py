"""When Hermes compacts, and how soon a conversation will get there."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import fmean
from typing import NamedTuple

from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.context_windows import CODEX, Catalogues, Window
from hermes_watch.hermes.sessions.reader import Era
from hermes_watch.hermes.transcript import Entry

LEAST_THRESHOLD = 64_000
SMALL_WINDOW = 512_000
RECENT_TURNS = 5
# Hermes lets these fill more of the small window that Codex gives them.
_RAISED_ON_CODEX = re.compile(r"(?!.*900k)(gpt-5\.[456]($|[-.])|gpt-daybreak|.*astra)")


def threshold_tokens(
    window: int, config: ContextConfig, era: Era, model: str = "", max_tokens: int | None = None,
    provider: str | None = None,
) -> int:  # fmt: skip
    if era == "0.13":
        return max(int(window * config.threshold), LEAST_THRESHOLD)
    share = _share(config, era, model, provider)
    if window < SMALL_WINDOW:
        share = max(share, 0.75)
    usable = window - (max_tokens or 0) if (max_tokens or 0) < window else window
    least = min(LEAST_THRESHOLD, int(usable * 0.85)) if era == "later" else LEAST_THRESHOLD
    tokens = max(int(usable * share), least)
    if tokens >= usable:
        tokens = int(usable * 0.85)
    return min(tokens, (era == "later" and config.threshold_tokens) or tokens)


def _share(config: ContextConfig, era: Era, model: str, provider: str | None) -> float:
    """The longest key in `model_thresholds` that fits wins, and one with a provider wins a tie."""
    fitting = []
    for key, share in config.model_thresholds.items():
        scope, part = key.split(":", 1) if ":" in key else (None, key)
        if era == "later" and part in model and (not scope or scope.strip().lower() == provider):
            fitting.append((len(part), bool(scope), share))
    if fitting:
        return max(fitting)[-1]
    name = model.lower().rpartition("/")[2]
    if provider == CODEX and config.raises_codex_threshold and _RAISED_ON_CODEX.match(name):
        return max(config.threshold, 0.85)
    return 0.75 if name == "trinity-large-thinking" else config.threshold


class ModelSetup(NamedTuple):
    """A conversation's window and its compaction threshold depend on these values alone."""

    model: str | None
    provider: str | None
    route: str | None
    max_tokens: int | None

    def window(self, catalogues: Catalogues) -> Window | None:
        return catalogues.window(self.model, self.provider, self.route)

    def threshold(self, catalogues: Catalogues, era: Era, window: int | None = None) -> int | None:
        config, own = catalogues.config, self.window(catalogues)
        if not (window := window or (own.tokens if own else None)) or not config.compacts:
            return None
        reserved = self.max_tokens or config.max_tokens
        provider = self.provider or (config.provider if self.model == config.model else None)
        tokens = threshold_tokens(window, config, era, self.model or "", reserved, provider)
        # Hermes lowers it to what its summarising model can take.
        summariser = catalogues.window(config.summariser, config.summariser_provider, None)
        return min(tokens, config.summariser_window or (summariser and summariser.tokens) or tokens)


def measured_growth(turn_ends: Sequence[int]) -> float | None:
    """Returns tokens per turn. A turn whose prompt shrank had a compaction, and is left out."""
    grown = (after - before for after, before in pairwise(reversed(turn_ends)) if after > before)
    return fmean(steps) if (steps := list(islice(grown, RECENT_TURNS))) else None


def estimated_growth(history: Sequence[Entry]) -> float | None:
    turns, tokens = [], 0
    for entry in reversed(history):
        tokens += entry.tokens if entry.state != "rewound" else 0
        if entry.starts_turn and entry.state != "rewound":
            turns.append(tokens)
            tokens = 0
        if len(turns) == RECENT_TURNS:
            break
    return fmean(turns) if len(turns) > 1 else None


def turns_left(tokens: int | None, threshold: int | None, growth: float | None) -> int | None:
    if tokens is None or threshold is None:
        return None
    if tokens >= threshold:
        return 0
    return int((threshold - tokens) / growth) if growth else None
