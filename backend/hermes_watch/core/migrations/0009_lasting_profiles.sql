-- A path no longer names a profile, so both tables are made again without their UNIQUE.
CREATE TABLE new_ledgers (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL,
    log_cursor   TEXT,
    home         INTEGER,
    rank         INTEGER,
    folder       TEXT,
    folder_times TEXT,
    removed_at   REAL
);
INSERT INTO new_ledgers (id, profile_path, log_cursor) SELECT * FROM ledgers;
DROP TABLE ledgers;
ALTER TABLE new_ledgers RENAME TO ledgers;
CREATE TABLE new_histories (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL,
    message_id   INTEGER NOT NULL DEFAULT 0,
    fingerprint  TEXT,
    since        REAL,
    ledger       INTEGER UNIQUE
);
INSERT INTO new_histories
    SELECT *, (SELECT id FROM ledgers WHERE profile_path = h.profile_path) FROM histories h;
DROP TABLE histories;
ALTER TABLE new_histories RENAME TO histories;
CREATE INDEX ledger_notes_by_ledger ON ledger_notes (ledger);
