"""Which file Hermes loads when it is asked for a skill by name."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_markdown
from hermes_watch.hermes.skill_library import SKILL_FILE, SkillRoot

_RANKS = {"project": 0, "own": 1, "created": 2, "external": 3}


class Candidate(NamedTuple):
    id: str
    path: Path
    root: SkillRoot
    declared_name: str

    @property
    def names(self) -> set[str]:
        is_skill = self.path.name == SKILL_FILE
        return {self.declared_name, self.path.parent.name} if is_skill else {self.declared_name}


class SkillNames:
    def __init__(self, candidates: Iterable[Candidate], ranks_folders: bool) -> None:
        """Newer Hermes picks between skills of one name by their folders. 0.19 refuses both."""
        self._ranks_folders = ranks_folders
        self._named: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            for name in candidate.names if candidate.root.kind in _RANKS else ():
                self._named[name].append(candidate)

    def matches(self, name: str, project: str | None) -> list[Candidate]:
        """Hermes loads the only match, and refuses the name if there are several."""
        found = [each for each in self._named[name] if each.root.project in (None, project)]
        if len(found) < 2:
            return found
        found = [*{os.path.realpath(each.path): each for each in reversed(found)}.values()][::-1]
        if not self._ranks_folders:
            return found
        best = min(_RANKS[each.root.kind] for each in found)
        found = [each for each in found if _RANKS[each.root.kind] == best]
        if len({each.root for each in found}) == 1 and _are_copies(found):
            least = min(len(each.path.parts) for each in found)
            return [each for each in found if len(each.path.parts) == least]
        return found


def _are_copies(candidates: Iterable[Candidate]) -> bool:
    with suppress(SourceError):
        return len({read_markdown(each.path) for each in candidates}) == 1
    return False
