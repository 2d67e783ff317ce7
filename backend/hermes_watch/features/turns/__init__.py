"""Inside a turn: its state, its cost, and where its time went.

`timing` makes each turn's steps from the log and the plugin, `joining` finds its messages and its
calls, and `live` adds what only the present moment can tell.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.turns import routes
from hermes_watch.features.turns.checks import CHECK_TURNS
from hermes_watch.features.turns.collector import TURNS
from hermes_watch.features.turns.finished import FinishedTurn, finished_turn
from hermes_watch.features.turns.models import Step, Turn
from hermes_watch.features.turns.outcome_checks import CHECK_OUTCOMES
from hermes_watch.features.turns.query import ProfileTurns, querying_turns
from hermes_watch.features.turns.starts import TurnStart, turn_starts
from hermes_watch.features.turns.tables import TIMING_FACTS, TURN_TABLES

__all__ = [
    "FEATURE",
    "TURNS",
    "FinishedTurn",
    "ProfileTurns",
    "Step",
    "Turn",
    "TurnStart",
    "finished_turn",
    "querying_turns",
    "turn_starts",
]

FEATURE = Feature(
    "turns",
    collectors=[TURNS],
    routers=[routes.router],
    checks=[CHECK_TURNS, CHECK_OUTCOMES],
    tables=TURN_TABLES,
    facts=[TIMING_FACTS],
)
