PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE sampled_processes (
        trace_id   TEXT PRIMARY KEY,
        pid        INTEGER NOT NULL,
        parent_pid INTEGER,
        started_at REAL NOT NULL,
        role       TEXT NOT NULL,
        profile    TEXT,
        name       TEXT NOT NULL
    );
INSERT INTO "sampled_processes" VALUES('2026-06-15T0914-4242',4242,1,1781514870.0,'gateway','default','hermes');
COMMIT;
