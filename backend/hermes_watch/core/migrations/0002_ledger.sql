CREATE TABLE ledgers (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL UNIQUE,
    log_cursor   TEXT
);
CREATE TABLE ledger_calls (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger             INTEGER NOT NULL,
    digest             INTEGER NOT NULL,
    wall_s             REAL NOT NULL,
    session_id         TEXT NOT NULL,
    model              TEXT,
    provider           TEXT,
    prompt_tokens      INTEGER,
    output_tokens      INTEGER,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER,
    latency_s          REAL,
    is_review          INTEGER NOT NULL,
    UNIQUE (digest, ledger)
);
CREATE TABLE ledger_notes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger INTEGER NOT NULL,
    key    TEXT NOT NULL,
    note   TEXT NOT NULL,
    UNIQUE (key, ledger)
);
