CREATE TABLE sampled_processes (
    trace_id   TEXT PRIMARY KEY,
    pid        INTEGER NOT NULL,
    parent_pid INTEGER,
    started_at REAL NOT NULL,
    role       TEXT NOT NULL,
    profile    TEXT,
    name       TEXT NOT NULL
);
