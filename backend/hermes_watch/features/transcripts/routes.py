"""What is kept, and how the copying is going."""

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.core.store import StoreError
from hermes_watch.features.transcripts.copying import COPIES
from hermes_watch.features.transcripts.store import CopyStore

router = new_router("/api/transcripts")


class KeptTranscripts(Model):
    keeping: bool = Field(description="Whether this server runs with `--keep-transcripts`.")
    sessions: int | None = Field(description="Those that have a copy.")
    size_bytes: int = Field(description="Of the copies of all profiles.")
    max_size_bytes: int
    max_age_days: float
    dropped_until: Time | None = Field(
        description="Conversations last active up to this time have had to go for lack of room."
    )
    problems: list[Problem] = Field(description="`partial` while the first copy is being made.")


def copying_problems(core: Core, profile: str | None) -> list[Problem]:
    """Returns what the job last met. Nothing else may ask for COPIES, which would copy."""
    problems = []
    for each in core.profiles(profile) if core.settings.keep_transcripts else ():
        if cached := core.cache.peek(COPIES, each):
            problems += cached.result.problems
        else:
            source, message = core.home.label(each.state_db), "Its transcripts are not copied yet."
            problems.append(
                Problem(source=source, message=message, kind="partial", profile=each.name)
            )
    return problems


@router.get("")
def get_kept_transcripts(core: CoreArg, profile: ProfileArg) -> KeptTranscripts:
    """The copies that `--keep-transcripts` makes. They are read as any conversation is."""
    store, limits = CopyStore(core.state_dir), core.settings.transcripts
    problems, counts, dropped_until = copying_problems(core, profile), [], 0.0
    sessions = None
    try:
        for each in core.identities.ranked() if store.size_bytes else ():
            if profile in (None, each.name):
                with store.reading(core.identities.id_of(each)) as copies:
                    counts.append(copies.count())
                    dropped_until = copies.dropped_until()
        sessions = sum(counts)
    except StoreError as error:
        problems.append(Problem(source=str(store.path), message=str(error), kind=error.kind))
    return KeptTranscripts(
        keeping=core.settings.keep_transcripts,
        sessions=sessions,
        size_bytes=store.size_bytes or 0,
        max_size_bytes=limits.max_bytes,
        max_age_days=limits.max_age_days,
        dropped_until=time_of(dropped_until or None),
        problems=problems,
    )
