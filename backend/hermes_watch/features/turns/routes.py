"""The list of turns, and one turn with its steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import HTTPException, Path, Query

from hermes_watch.core.index import IN_LIST, as_json
from hermes_watch.core.lists import period_conditions
from hermes_watch.core.paging import Page, PagingArg, Slice
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.turns.models import TimingSource, Turn, TurnDetail, TurnState
from hermes_watch.features.turns.query import ProfileTurns, querying_turns
from hermes_watch.features.turns.tables import OPEN, TURN_LIST
from hermes_watch.hermes.files import stamp

router = new_router("/api/turns")

_Conditions = dict[str, Sequence[object]]
_PositionArg = Annotated[
    int | None,
    Query(ge=0, le=10**9, description="Within `conversation`. A null `position` always passes."),
]


class TurnPage(Page[Turn]):
    sources: list[TimingSource]


@router.get("")
def list_turns(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    conversation: Annotated[str | None, Query(description="The id of any of its sessions.")] = None,
    state: Annotated[list[TurnState] | None, Query(description="It can be repeated.")] = None,
    subagents: Annotated[bool, Query(description="False leaves out their turns.")] = True,
    sort: Annotated[
        Literal["started_at", "duration_s", "cost_usd"],
        Query(description="An unknown value counts as the least."),
    ] = "started_at",
    order: Annotated[Literal["asc", "desc"], Query(description="The direction.")] = "desc",
    min_position: _PositionArg = None,
    max_position: _PositionArg = None,
) -> TurnPage:
    """Each prompt with the work that followed it. The period is that of its start."""
    if not conversation and (min_position, max_position) != (None, None):
        raise HTTPException(422, "A position needs a conversation.")
    bounds, column = period.bounds(core, profile), "at" if sort == "started_at" else sort
    with querying_turns(core, profile) as (profiles, problems):
        counted: _Conditions = {f"profile {IN_LIST}": [as_json([own.name for own in profiles])]}
        others, index = {**period_conditions("at", *bounds)}, f"turns_by_{column}"
        if not subagents:
            counted["NOT is_subagent"] = []
        if state:
            index = _choose_states(profiles, set(state), counted, others) or index
        if conversation:
            rows = (own.conversations.index.conversation_of(conversation) for own in profiles)
            others[f"conversation_id {IN_LIST}"] = [as_json([row.id for row in rows if row])]
            for test, bound in (">=", min_position), ("<=", max_position):
                if bound is not None:
                    others[f"coalesce(coalesce(position, next_position) {test} ?, 1)"] = [bound]
            index = "turns_by_conversation"
        page: Slice[Turn] = Slice([], 0, None)
        for tables in [own.index.tables for own in profiles[:1]]:
            ids = TURN_LIST.ids(tables, paging, counted | others, index, column, order == "desc")
            turns = {row.id: own.turn(row) for own in profiles for row in own.index.rows(ids.items)}
            total = TURN_LIST.count(
                tables, counted, others, "turns_by_at" if index == f"turns_by_{column}" else index
            )
            page = replace(ids.map(turns.__getitem__), total=total)
        return TurnPage(**vars(page), problems=problems, sources=list(map(_source, profiles)))


def _choose_states(
    profiles: Sequence[ProfileTurns], states: set[str], counted: _Conditions, others: _Conditions
) -> str | None:
    """Adds the conditions for these states, and returns the index that suits them, if one does."""
    if states <= {"completed", "failed"}:
        counted[f"state {IN_LIST}"] = [as_json(states)]
    else:
        live = {each: turn.state for own in profiles for each, turn in own.live.items()}
        wanted = as_json([each for each, state in live.items() if state in states])
        if states.isdisjoint({"completed", "failed", "interrupted"}):
            others[f"id {IN_LIST}"] = [wanted]
            return "turns_by_id"
        counted[f"state {IN_LIST}"] = [as_json({OPEN, *states})]
        is_cut_off = f"({'interrupted' in states:d} AND id NOT {IN_LIST})"
        others[f"(state != '{OPEN}' OR id {IN_LIST} OR {is_cut_off})"] = [wanted, as_json([*live])]
    if "completed" in states:
        return None
    counted["state != 'completed'"] = []
    return "turns_not_completed"


def _source(own: ProfileTurns) -> TimingSource:
    return TimingSource(
        profile=own.name,
        has_plugin=stamp(own.conversations.profile.plugin_log) is not None,
        skipped_lines=own.conversations.log.skipped_lines(),
    )


@router.get("/{turn_id}")
def get_turn(
    core: CoreArg, profile: ProfileArg, turn_id: Annotated[str, Path(description="Its `id`.")]
) -> TurnDetail:
    """One turn, with its steps and those of its subagents."""
    with querying_turns(core, profile, with_costs=True) as (profiles, problems):
        for own in profiles:
            for row in own.index.rows([turn_id]):
                return TurnDetail(**own.fields(row), steps=own.steps(row), problems=problems)
    raise HTTPException(404, "There is no such turn.")
