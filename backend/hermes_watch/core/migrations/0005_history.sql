CREATE TABLE histories (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL UNIQUE,
    message_id   INTEGER NOT NULL DEFAULT 0,
    fingerprint  TEXT,
    since        REAL
);
CREATE TABLE counted_calls (
    history   INTEGER NOT NULL,
    key       INTEGER NOT NULL,
    result_id INTEGER NOT NULL,
    PRIMARY KEY (history, key)
) WITHOUT ROWID;
CREATE TABLE tool_days (
    history    INTEGER NOT NULL,
    day        INTEGER NOT NULL,
    tool       TEXT NOT NULL,
    calls      INTEGER NOT NULL,
    failures   INTEGER NOT NULL,
    last_at    REAL NOT NULL,
    failed_at  REAL,
    failure    TEXT,
    session_id TEXT,
    message_id INTEGER,
    PRIMARY KEY (history, day, tool)
) WITHOUT ROWID;
CREATE TABLE file_facts (
    id         INTEGER PRIMARY KEY,
    history    INTEGER NOT NULL,
    skill      TEXT NOT NULL,
    file       TEXT NOT NULL,
    at         REAL NOT NULL,
    verb       TEXT NOT NULL,
    result_id  INTEGER,
    session_id TEXT,
    message_id INTEGER,
    replayed   INTEGER NOT NULL DEFAULT 0,
    seen_in    INTEGER,
    old        TEXT,
    new        TEXT
);
CREATE INDEX file_facts_by_snapshot ON file_facts (history, skill, file, seen_in);
CREATE INDEX file_facts_by_result ON file_facts (history, result_id) WHERE result_id IS NOT NULL;
CREATE INDEX file_facts_to_replay ON file_facts (history) WHERE NOT replayed;
CREATE INDEX file_snapshots ON file_facts (history, skill, file, id) WHERE result_id IS NULL;
CREATE TABLE file_changes (
    fact    INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    history INTEGER NOT NULL,
    skill   TEXT NOT NULL,
    at      REAL NOT NULL,
    action  TEXT NOT NULL,
    exact   INTEGER NOT NULL,
    lines   TEXT NOT NULL,
    PRIMARY KEY (fact, number)
);
CREATE INDEX file_changes_by_time ON file_changes (history, at, fact, number, skill);
