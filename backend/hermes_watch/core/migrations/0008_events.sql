CREATE TABLE events (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    profile    TEXT NOT NULL,
    at         REAL NOT NULL,
    message    TEXT NOT NULL,
    link       TEXT NOT NULL,
    subject    TEXT,
    facts      TEXT NOT NULL,
    severity   TEXT,
    not_before REAL,
    key        TEXT NOT NULL,
    UNIQUE (at, kind, profile, key)
);
CREATE INDEX events_by_kind ON events (kind, at, profile);
CREATE TABLE baselines (
    profile    TEXT NOT NULL,
    name       TEXT NOT NULL,
    began_at   REAL NOT NULL,
    checked_at REAL NOT NULL,
    value      BLOB NOT NULL,
    PRIMARY KEY (profile, name)
);
CREATE TABLE sent_digests (
    channel TEXT PRIMARY KEY,
    due_at  REAL NOT NULL
);
