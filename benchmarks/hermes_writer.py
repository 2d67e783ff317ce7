"""Writes through Hermes's own SessionDB, once for each line of input. Runs in Hermes's Python."""

import sys
from pathlib import Path

from hermes_state import SessionDB

database = SessionDB(db_path=Path(sys.argv[1]))
database.create_session("benchmark", "cli", model="benchmark")
print("ready", flush=True)
for line in sys.stdin:
    if line.strip() == "message":
        database.append_message("benchmark", "user", "One more message.")
    else:
        database.update_token_counts("benchmark", input_tokens=1, model="benchmark")
