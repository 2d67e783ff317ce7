"""Pages of a large table in the index. Counting its rows would take longer than reading a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

from hermes_watch.core.index import Tables
from hermes_watch.core.paging import Paging, Slice

DEFAULT_LIMIT = 100

Conditions = Mapping[str, Sequence[object]]
"""This maps each SQL condition to its arguments."""


@dataclass(frozen=True)
class CountedTable:
    """This is a table with a unique `id`, whose rows are counted as they are inserted and deleted.

    Its rows must never be updated or replaced in place, since that would pass the count by.
    """

    name: str
    counted_by: Sequence[str]
    """These columns have few values, and are never NULL."""

    def counting_sql(self) -> str:
        name, columns = self.name, ", ".join(self.counted_by)
        new, old = (", ".join(f"{row}.{c}" for c in self.counted_by) for row in ("new", "old"))
        return f"""
        CREATE TABLE {name}_counts ({columns}, rows, PRIMARY KEY ({columns})) WITHOUT ROWID;
        CREATE TRIGGER {name}_added AFTER INSERT ON {name} BEGIN
            INSERT INTO {name}_counts VALUES ({new}, 1)
            ON CONFLICT ({columns}) DO UPDATE SET rows = rows + 1;
        END;
        CREATE TRIGGER {name}_removed AFTER DELETE ON {name} BEGIN
            UPDATE {name}_counts SET rows = rows - 1 WHERE ({columns}) = ({old});
        END;
        """

    def count(self, tables: Tables, counted: Conditions, others: Conditions, index: str) -> int:
        """`counted` are the conditions that name no columns but those of `counted_by`."""
        if not others:
            where, arguments = _where(counted)
            return int(
                tables.value(f"SELECT total(rows) FROM {self.name}_counts {where}", *arguments)
            )
        where, arguments = _where({**counted, **others})
        sql = f"SELECT count(*) FROM {self.name} INDEXED BY {index} {where}"
        return int(tables.value(sql, *arguments))

    def ids(
        self,
        tables: Tables,
        paging: Paging,
        conditions: Conditions,
        index: str,
        sort: str,
        descending: bool = True,
    ) -> Slice[str]:
        """Returns a page with no total. SQLite has no statistics here, so it is told the index."""
        where, arguments = _where(conditions)
        source = f"FROM {self.name} INDEXED BY {index} {where}"
        keys = paging.keys_from(tables, (sort, "id"), source, arguments, descending, DEFAULT_LIMIT)
        return replace(
            paging.cut(keys, tuple, descending, DEFAULT_LIMIT).map(itemgetter(1)), total=0
        )


def period_conditions(column: str, since: float | None, until: float | None) -> Conditions:
    given = {f"{column} >= ?": since, f"{column} < ?": until}
    return {sql: [bound] for sql, bound in given.items() if bound is not None}


def _where(conditions: Conditions) -> tuple[str, list[object]]:
    return f"WHERE {' AND '.join(conditions)}", [*chain.from_iterable(conditions.values())]
