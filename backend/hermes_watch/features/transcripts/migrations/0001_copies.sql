-- The token is random, so that a file that was deleted and made again is known to be another.
CREATE TABLE file (token INTEGER NOT NULL, max_bytes INTEGER, dropped_until REAL NOT NULL);
INSERT INTO file VALUES (random(), NULL, 0);
-- A forgotten session keeps a row with no facts, so that it is not copied again.
CREATE TABLE sessions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger     INTEGER NOT NULL,
    profile    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    active_at  REAL,
    is_indexed INTEGER NOT NULL DEFAULT 0,
    facts      TEXT,
    UNIQUE (ledger, session_id)
);
CREATE INDEX sessions_by_age ON sessions (active_at) WHERE active_at IS NOT NULL;
CREATE INDEX sessions_to_index ON sessions (ledger, is_indexed, session_id)
    WHERE active_at IS NOT NULL;
CREATE TABLE parts (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    session  INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    last_id  INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    active   INTEGER NOT NULL,
    outline  BLOB NOT NULL,
    bodies   BLOB NOT NULL
);
CREATE INDEX parts_in_order ON parts (session, first_id, last_id);
CREATE TABLE indexed_parts (
    id          INTEGER PRIMARY KEY,
    ledger      INTEGER NOT NULL,
    first_place INTEGER NOT NULL,
    last_place  INTEGER NOT NULL
);
CREATE VIRTUAL TABLE words USING fts5(
    text, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
