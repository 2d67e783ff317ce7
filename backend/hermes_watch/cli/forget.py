"""`hermes-watch forget` deletes our copy of a conversation."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import printable, say
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.errors import SourceError

if TYPE_CHECKING:
    from hermes_watch.core.core import Core


def forget(
    conversation_id: Annotated[
        str, typer.Argument(metavar="ID", help="The id of any of its sessions.")
    ],
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    profile: options.Profile = None,
    as_json: options.Json = False,
) -> None:
    """Delete the kept copy of a conversation.

    The copies of its subagents go too, and it is never copied again.

    Its costs stay, and so does Hermes's own transcript. Exits 1 if there is no such conversation.
    """
    from hermes_watch.core.wording import plural

    with open_core(home, state_dir, config) as core:
        try:
            deleted = ask(core, lambda: _forget(core, profile, conversation_id))
        except SourceError as error:
            say(f"{core.state_dir}: {error}")
            raise typer.Exit(1) from None
    if deleted is None:
        say(f"There is no conversation {conversation_id}.")
        raise typer.Exit(1)
    if as_json:
        typer.echo(json.dumps({"id": conversation_id, "deleted_session_ids": deleted}))
    else:
        done = (
            f"Deleted the copy of {plural(len(deleted), 'session')}"
            if deleted
            else "No copy was kept"
        )
        typer.echo(printable(f"{done}. {conversation_id} will not be copied again."))


def _forget(core: "Core", profile: str | None, conversation_id: str) -> list[str] | None:
    """Returns the sessions that had a copy. A cloned profile can have the same conversation."""
    from hermes_watch.features.conversations import querying_conversations
    from hermes_watch.features.transcripts import CopyStore

    with querying_conversations(core, profile, with_costs=True) as query:
        sessions = {
            own.profile: own.sessions_with_subagents(found)
            for own in query.removed
            if (found := own.find_any(conversation_id))
        }
    deleted = []
    for owner, ids in sessions.items():
        with CopyStore(core.state_dir).writing(core.identities.id_of(owner)) as copies:
            deleted += [i for i, copy in copies.sessions(ids).items() if copy.facts]
            for each in ids:
                copies.forget(owner.name, each)
            copies.erase_removed_words()
    return deleted if sessions else None
