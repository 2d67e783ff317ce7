PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE benchmark_runs (
    id     INTEGER PRIMARY KEY,
    result TEXT NOT NULL
);
INSERT INTO "benchmark_runs" VALUES(1,'{"scenario":"parse","generated_at":"2026-06-15T09:20:00+00:00","status":"ok","error":null,"iterations":3,"elapsed_ms":812.4,"max_rss_mb":61.5,"metric":{"name":"rows_per_s","value":1200.0},"command":"python parse.py","commit":"0123456789abcdef0123456789abcdef01234567","dirty":false,"platform":"Linux-6.1.0-x86_64-with-glibc2.36","machine":"demo (x86_64, 2 CPUs)","runtime":"Python 3.12.3","hermes_watch_version":"0.1.0","log":"/home/demo/results/parse.log"}');
CREATE TABLE counted_calls (
    history   INTEGER NOT NULL,
    key       INTEGER NOT NULL,
    result_id INTEGER NOT NULL,
    PRIMARY KEY (history, key)
) WITHOUT ROWID;
INSERT INTO "counted_calls" VALUES(1,7013022872655952001,2);
CREATE TABLE database_sizes (
    profile    TEXT NOT NULL,
    at         REAL NOT NULL,
    size_bytes INTEGER NOT NULL
);
INSERT INTO "database_sizes" VALUES('default',1781514870.0,4096);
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
INSERT INTO "file_changes" VALUES(5,0,1,'',1.76370262350950551032e+09,'added',1,'[["added","By a call."]]');
INSERT INTO "file_changes" VALUES(6,0,1,'',1.76370262368947482113e+09,'added',1,'[["added","By hand."]]');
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
INSERT INTO "file_facts" VALUES(1,1,'','MEMORY.md',1.76370262349501323705e+09,'first',NULL,NULL,NULL,1,1,NULL,'');
INSERT INTO "file_facts" VALUES(2,1,'','USER.md',1.76370262349526524541e+09,'first',NULL,NULL,NULL,1,2,NULL,'');
INSERT INTO "file_facts" VALUES(3,1,'','SOUL.md',1.76370262349533915516e+09,'first',NULL,NULL,NULL,1,3,NULL,NULL);
INSERT INTO "file_facts" VALUES(4,1,'','MEMORY.md',1.76370262350950551032e+09,'snapshot',NULL,NULL,NULL,1,4,NULL,'By a call.');
INSERT INTO "file_facts" VALUES(5,1,'','MEMORY.md',1.76370262350958085066e+09,'add',2,'s',1,1,4,'','By a call.');
INSERT INTO "file_facts" VALUES(6,1,'','MEMORY.md',1.76370262368947482113e+09,'snapshot',NULL,NULL,NULL,1,6,NULL,'By a call.
§
By hand.');
CREATE TABLE histories (
    id           INTEGER PRIMARY KEY,
    profile_path BLOB NOT NULL UNIQUE,
    message_id   INTEGER NOT NULL DEFAULT 0,
    fingerprint  TEXT,
    since        REAL
);
INSERT INTO "histories" VALUES(1,X'2F686F6D652F64656D6F2F2E6865726D6573',2,'["s", "1798262623.5095809"]',1.76370262349476265902e+09);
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
CREATE TABLE sent_alerts (
    channel    TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    profile    TEXT,
    severity   TEXT NOT NULL,
    message    TEXT NOT NULL,
    PRIMARY KEY (channel, finding_id)
);
INSERT INTO "sent_alerts" VALUES('0123456789abcdef','5f0c1d2e3a4b','memory_full','default','warning','USER.md is 95% full: 1,315 of 1,375 characters.');
CREATE TABLE snoozes (
    finding_id TEXT PRIMARY KEY,
    severity   TEXT NOT NULL,
    until      REAL NOT NULL
);
INSERT INTO "snoozes" VALUES('5f0c1d2e3a4b','warning',1781601270.0);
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
INSERT INTO "tool_days" VALUES(1,20413,'memory',1,0,1.76370262350958085066e+09,NULL,NULL,NULL,NULL);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('ledger_calls',1);
INSERT INTO "sqlite_sequence" VALUES('ledger_notes',4);
COMMIT;
