ALTER TABLE ledger_calls ADD COLUMN from_plugin INTEGER NOT NULL DEFAULT 0;
CREATE TABLE turn_timings (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger     INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    wall_s     REAL NOT NULL,
    timing     TEXT NOT NULL,
    UNIQUE (session_id, wall_s, ledger)
);
