"""A program that writes through Hermes's SessionDB, waits and exits without closing it.

It runs in Hermes's Python, once for each line of input. Each run is a fork, which saves the import.
"""

import os
import sys
import time
from pathlib import Path

from hermes_state import SessionDB

for line in sys.stdin:
    name, wait_s = line.split()
    if not os.fork():
        database = SessionDB(db_path=Path(sys.argv[1]))
        database.create_session(name, "cli")
        database.append_message(name, "user", "The last words.")
        time.sleep(float(wait_s))
        sys.exit()
    os.wait()
    print("gone", flush=True)
