CREATE TABLE otlp_progress (
    profile TEXT PRIMARY KEY,
    since   REAL NOT NULL
);
CREATE TABLE otlp_sent_turns (
    profile TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    at      REAL NOT NULL,
    PRIMARY KEY (profile, turn_id)
) WITHOUT ROWID;
