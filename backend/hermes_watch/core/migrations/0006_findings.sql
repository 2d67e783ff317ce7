CREATE TABLE snoozes (
    finding_id TEXT PRIMARY KEY,
    severity   TEXT NOT NULL,
    until      REAL NOT NULL
);
CREATE TABLE sent_alerts (
    channel    TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    profile    TEXT,
    severity   TEXT NOT NULL,
    message    TEXT NOT NULL,
    PRIMARY KEY (channel, finding_id)
);
CREATE TABLE database_sizes (
    profile    TEXT NOT NULL,
    at         REAL NOT NULL,
    size_bytes INTEGER NOT NULL
);
