"""The replies that a gateway has sent, or tried to. Hermes 0.19 keeps them for about a week."""

from typing import NamedTuple

from hermes_watch.hermes.database import ColumnType, Database
from hermes_watch.hermes.values import as_epoch, as_id

_TABLE = "delivery_obligations"
_COLUMNS: dict[str, ColumnType] = {
    "obligation_id": "text",
    "state": "text",
    "created_at": "real",
    "platform": "text",
    "chat_id": "text",
    "session_key": "text",
    "last_error": "text",
}


class Delivery(NamedTuple):
    id: str
    state: str | None
    """It goes from `pending` through `attempting` to `delivered`, `failed` or `abandoned`."""
    at: float
    platform: str | None
    chat_id: str | None
    session_key: str | None
    error: str | None


def read_deliveries(database: Database) -> list[Delivery]:
    rows = (Delivery._make(row.values()) for row in database.records(_TABLE, _COLUMNS))
    return [row._replace(id=as_id(row.id)) for row in rows if as_epoch(row.at)]


def deliveries_digest(database: Database) -> str:
    """Returns a text that changes with the table, and is much quicker to read."""
    if not {"state", "updated_at"} <= database.columns(_TABLE):
        return ""
    sums = "count(*), total(updated_at), total(length(state))"
    return repr(database.query(f"SELECT {sums} FROM {_TABLE}"))


def reply_of(database: Database, delivery: Delivery) -> tuple[str | None, int | None]:
    """Returns the session that a delivery answered, and the message that it carried."""
    if "session_key" not in database.columns("sessions"):
        return None, None
    found = database.query(
        "SELECT CAST(id AS TEXT), (SELECT max(id) FROM messages WHERE session_id = sessions.id "
        "AND role = 'assistant' AND timestamp <= ?1) FROM sessions "
        "WHERE session_key = ?2 AND started_at <= ?1 ORDER BY started_at DESC LIMIT 1",
        *(delivery.at, delivery.session_key),
    )
    return (as_id(found[0][0]), found[0][1]) if found else (None, None)
