CREATE INDEX ledger_calls_by_session ON ledger_calls (session_id, ledger);
