"""Writes through Hermes's own SessionDB, once for each line of input. Runs in Hermes's Python."""

import sys
from pathlib import Path

from hermes_state import SessionDB

# On every 1,000th write Hermes merges its search index, and that wait would pass for ours.
SessionDB._OPTIMIZE_EVERY_N_WRITES = sys.maxsize
database = SessionDB(db_path=Path(sys.argv[1]))
database.create_session("benchmark", "cli", model="benchmark")
for line in sys.stdin:
    match line.strip().partition(" "):
        case "message", _, text:
            database.append_message("benchmark", "user", text or "One more message.")
        case "chat", _, name:
            database.create_session(name, "cli", model="benchmark")
            database.append_message(name, "user", "One more message.")
            database.update_token_counts(name, input_tokens=1, model="benchmark")
        case "usage", _, _:
            database.update_token_counts("benchmark", input_tokens=1, model="benchmark")
        case "confirm", _, _:
            print("written", flush=True)
