"""Masked and compressed copies of transcripts, which outlive Hermes's own.

Each session is copied by itself, since Hermes can remove a part of a conversation. The feature
`conversations` puts them together again, and serves them.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.transcripts import routes
from hermes_watch.features.transcripts.checks import CHECK_PRUNING, SOON_PRUNED
from hermes_watch.features.transcripts.copying import COPIES, KEEP_TRANSCRIPTS
from hermes_watch.features.transcripts.indexing import SEARCHABLE_COPIES
from hermes_watch.features.transcripts.parts import SessionFacts, place_of
from hermes_watch.features.transcripts.store import Copies, CopyStore, SessionCopy

__all__ = [
    "FEATURE",
    "KEEP_TRANSCRIPTS",
    "SEARCHABLE_COPIES",
    "Copies",
    "CopyStore",
    "SessionCopy",
    "SessionFacts",
    "place_of",
]

FEATURE = Feature(
    "transcripts",
    collectors=[SOON_PRUNED, SEARCHABLE_COPIES, COPIES],
    routers=[routes.router],
    checks=[CHECK_PRUNING],
    jobs=[KEEP_TRANSCRIPTS],
)
