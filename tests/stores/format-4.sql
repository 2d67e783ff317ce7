PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE benchmark_runs (
    id     INTEGER PRIMARY KEY,
    result TEXT NOT NULL
);
INSERT INTO "benchmark_runs" VALUES(1,'{"scenario":"parse","generated_at":"2026-06-15T09:20:00+00:00","status":"ok","error":null,"iterations":3,"elapsed_ms":812.4,"max_rss_mb":61.5,"metric":{"name":"rows_per_s","value":1200.0},"command":"python parse.py","commit":"0123456789abcdef0123456789abcdef01234567","dirty":false,"platform":"Linux-6.1.0-x86_64-with-glibc2.36","machine":"demo (x86_64, 2 CPUs)","runtime":"Python 3.12.3","hermes_watch_version":"0.1.0","log":"/home/demo/results/parse.log"}');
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
INSERT INTO "ledger_calls" VALUES(1,835013487,-3650367064510399921,1767614405.0,'s','large','custom',1000,100,0,NULL,1.0,0);
CREATE TABLE ledger_notes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    ledger INTEGER NOT NULL,
    key    TEXT NOT NULL,
    note   TEXT NOT NULL,
    UNIQUE (key, ledger)
);
INSERT INTO "ledger_notes" VALUES(2,835013487,'["s", 1767614400.0]','{"session":{"id":"s","started_at":1767614400.0,"last_active_at":1767614405.02,"title":"Kept","source":"cli","parent_id":null,"chain_id":"s","conversation_id":"s","cron_job":null,"place":[null,null],"parts":{"main|custom|large":{"model":"large","provider":"custom","task":"main","counters":[2,6000,600,0,0,0,6.0],"pricing":"priced","first_seen":1767614405.01,"last_seen":1767700800.0,"row_of":"s"}},"usage_is_unknown":false,"activity":[[1767614405.02,1]]}}');
INSERT INTO "ledger_notes" VALUES(3,835013487,'["s", 1767614400.0, "main|custom|large", 29460240, false]','{"mark":{"session_id":"s","started_at":1767614400.0,"part":"main|custom|large","at":1767614405.01,"counters":[1,1000,100,0,0,0,1.0],"watched":false}}');
INSERT INTO "ledger_notes" VALUES(4,835013487,'["s", 1767614400.0, "main|custom|large", 29461680, true]','{"mark":{"session_id":"s","started_at":1767614400.0,"part":"main|custom|large","at":1767700800.0,"counters":[2,6000,600,0,0,0,6.0],"watched":true}}');
CREATE TABLE ledgers (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL UNIQUE,
    log_cursor   TEXT
);
INSERT INTO "ledgers" VALUES(835013487,X'2F686F6D652F64656D6F2F2E6865726D6573','{"places":[[139,139,5631733225676797974]],"reviews":{"in_progress":{},"overlapped":[]}}');
CREATE TABLE sampled_processes (
    trace_id   TEXT PRIMARY KEY,
    pid        INTEGER NOT NULL,
    parent_pid INTEGER,
    started_at REAL NOT NULL,
    role       TEXT NOT NULL,
    profile    TEXT,
    name       TEXT NOT NULL
, hermes_version TEXT);
INSERT INTO "sampled_processes" VALUES('2026-06-15T0914-4242',4242,1,1781514870.0,'gateway','default','hermes','0.19.0');
CREATE TRIGGER benchmark_runs_are_not_changed BEFORE UPDATE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER benchmark_runs_are_not_deleted BEFORE DELETE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE INDEX ledger_calls_by_session ON ledger_calls (session_id, ledger);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('ledger_calls',1);
INSERT INTO "sqlite_sequence" VALUES('ledger_notes',4);
COMMIT;
