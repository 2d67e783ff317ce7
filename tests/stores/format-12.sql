PRAGMA user_version = 12;
BEGIN TRANSACTION;
CREATE TABLE baselines (
    profile    TEXT NOT NULL,
    name       TEXT NOT NULL,
    began_at   REAL NOT NULL,
    checked_at REAL NOT NULL,
    value      BLOB NOT NULL,
    PRIMARY KEY (profile, name)
);
INSERT INTO "baselines" VALUES('default','sessions',1767610800.0,1767614400.0,X'7B2273657373696F6E73223A342C226E65776573745F7374617274223A313736373631343030302E307D');
CREATE TABLE benchmark_runs (
    id     INTEGER PRIMARY KEY,
    result TEXT NOT NULL
);
CREATE TABLE counted_calls (
    history   INTEGER NOT NULL,
    key       INTEGER NOT NULL,
    result_id INTEGER NOT NULL,
    PRIMARY KEY (history, key)
) WITHOUT ROWID;
CREATE TABLE database_sizes (
    profile    TEXT NOT NULL,
    at         REAL NOT NULL,
    size_bytes INTEGER NOT NULL
);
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
INSERT INTO "events" VALUES(1,'sessions_removed','default',1767614400.0,'3 sessions were removed.','/conversations?profile=default',NULL,'{"count": 3}',NULL,NULL,'');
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
CREATE TABLE "histories" (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL,
    message_id   INTEGER NOT NULL DEFAULT 0,
    fingerprint  TEXT,
    since        REAL,
    ledger       INTEGER UNIQUE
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
    is_review          INTEGER NOT NULL, from_plugin INTEGER NOT NULL DEFAULT 0,
    UNIQUE (digest, ledger)
);
INSERT INTO "ledger_calls" VALUES(1,1334382879,-8552560667677094155,1767614411.002,'s','large','custom',1000,100,0,0,1.0,0,1);
INSERT INTO "ledger_calls" VALUES(2,1334382879,-8354036944430025924,1767614455.502,'s','large','custom',1000,100,0,0,22.5,0,1);
INSERT INTO "ledger_calls" VALUES(3,1334382879,-2364008039888736666,1767614411.0,'s','large','custom',1000,100,0,NULL,1.0,0,0);
INSERT INTO "ledger_calls" VALUES(4,1334382879,-2177309193864372697,1767614455.5,'s','large','custom',1000,100,0,NULL,22.5,0,0);
CREATE TABLE ledger_notes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger INTEGER NOT NULL,
    key    TEXT NOT NULL,
    note   TEXT NOT NULL,
    UNIQUE (key, ledger)
);
INSERT INTO "ledger_notes" VALUES(1,1334382879,'["s", 1767614400.0]','{"session":{"id":"s","started_at":1767614400.0,"last_active_at":1767614455.504,"title":null,"source":"cli","parent_id":null,"chain_id":"s","conversation_id":"s","cron_job":null,"place":[null,null],"parts":{"main|custom|large":{"model":"large","provider":"custom","task":"main","counters":[2,2000,200,0,0,0,0.2],"pricing":"priced","first_seen":1767614411.0,"last_seen":1767614455.5,"row_of":"s"}},"usage_is_unknown":false,"activity":[[1767614455.504,4]]}}');
CREATE TABLE "ledgers" (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL,
    log_cursor   TEXT,
    home         INTEGER,
    rank         INTEGER,
    folder       TEXT,
    folder_times TEXT,
    removed_at   REAL
);
INSERT INTO "ledgers" VALUES(1334382879,X'2F686F6D652F6164612F2E6865726D6573',NULL,7,1,'131074@1767614400123456789','logs@1767614400123456789',NULL);
CREATE TABLE otlp_progress (
    profile TEXT PRIMARY KEY,
    since   REAL NOT NULL
);
INSERT INTO "otlp_progress" VALUES('default',1767528010.0);
CREATE TABLE otlp_sent_turns (
    profile TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    at      REAL NOT NULL,
    PRIMARY KEY (profile, turn_id)
) WITHOUT ROWID;
INSERT INTO "otlp_sent_turns" VALUES('default','5f0c1d2e3a4b6978',1767614410.0);
CREATE TABLE sampled_processes (
    trace_id   TEXT PRIMARY KEY,
    pid        INTEGER NOT NULL,
    parent_pid INTEGER,
    started_at REAL NOT NULL,
    role       TEXT NOT NULL,
    profile    TEXT,
    name       TEXT NOT NULL
, hermes_version TEXT);
CREATE TABLE sent_alerts (
    channel    TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    profile    TEXT,
    severity   TEXT NOT NULL,
    message    TEXT NOT NULL,
    PRIMARY KEY (channel, finding_id)
);
CREATE TABLE sent_digests (
    channel TEXT PRIMARY KEY,
    due_at  REAL NOT NULL
);
INSERT INTO "sent_digests" VALUES('0123456789abcdef',1767600000.0);
CREATE TABLE snoozes (
    finding_id TEXT PRIMARY KEY,
    severity   TEXT NOT NULL,
    until      REAL NOT NULL
, profile TEXT, name_in_id TEXT, kind TEXT, subject TEXT);
INSERT INTO "snoozes" VALUES('0123456789ab','warning',1767600000.0,'job','work','memory_full','USER.md');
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
CREATE TABLE turn_timings (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger     INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    wall_s     REAL NOT NULL,
    timing     TEXT NOT NULL,
    UNIQUE (session_id, wall_s, ledger)
);
INSERT INTO "turn_timings" VALUES(1,1334382879,'s',1767614410.0,'["s",1767614410.0,45.51,1548516588,[["model","large",0.002,1.002,false,null,null],["tool","terminal",1.002,23.002,false,null,"call_0"],["retry","HTTP 429",23.002,25.5,true,"HTTP 429: No",null],["model","large",25.5,45.502,false,null,null]],"completed","text_response",false,1767614410.002]');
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
INSERT INTO "removed_sessions" VALUES(1,1334382879,'s',1775390410.0,1775304010.0);
INSERT INTO "notices" VALUES(1334382879,'prune_coming',1774785610.0);
CREATE TRIGGER benchmark_runs_are_not_changed BEFORE UPDATE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER benchmark_runs_are_not_deleted BEFORE DELETE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE INDEX ledger_calls_by_session ON ledger_calls (session_id, ledger);
CREATE INDEX file_facts_by_snapshot ON file_facts (history, skill, file, seen_in);
CREATE INDEX file_facts_by_result ON file_facts (history, result_id) WHERE result_id IS NOT NULL;
CREATE INDEX file_facts_to_replay ON file_facts (history) WHERE NOT replayed;
CREATE INDEX file_snapshots ON file_facts (history, skill, file, id) WHERE result_id IS NULL;
CREATE INDEX file_changes_by_time ON file_changes (history, at, fact, number, skill);
CREATE INDEX events_by_kind ON events (kind, at, profile);
CREATE INDEX ledger_notes_by_ledger ON ledger_notes (ledger);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('ledger_calls',4);
INSERT INTO "sqlite_sequence" VALUES('ledger_notes',1);
INSERT INTO "sqlite_sequence" VALUES('turn_timings',1);
INSERT INTO "sqlite_sequence" VALUES('events',1);
COMMIT;
