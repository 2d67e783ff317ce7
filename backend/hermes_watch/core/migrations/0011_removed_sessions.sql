-- A session that has come back, as after a restore, has no time.
CREATE TABLE removed_sessions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger     INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    removed_at REAL,
    not_before REAL,
    UNIQUE (session_id, ledger)
);
CREATE TABLE notices (
    ledger  INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    told_at REAL NOT NULL,
    PRIMARY KEY (ledger, kind)
) WITHOUT ROWID;
