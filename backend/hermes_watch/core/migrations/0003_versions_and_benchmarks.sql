ALTER TABLE sampled_processes ADD COLUMN hermes_version TEXT;
CREATE TABLE benchmark_runs (
    id     INTEGER PRIMARY KEY,
    result TEXT NOT NULL
);
CREATE TRIGGER benchmark_runs_are_not_changed BEFORE UPDATE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER benchmark_runs_are_not_deleted BEFORE DELETE ON benchmark_runs
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
