"""Tool calls that change memory or skills."""

import json
import time
from itertools import count

from hermes_watch.demo.database import tool_calls

IDS = count()


def call(db, tool, result=None, session="s", at=None, call_id=None, **arguments):
    at, call_id = at or time.time(), call_id or f"call_{next(IDS)}"
    asked = db.add_message(
        session, at, "assistant", "", tool_calls=tool_calls(call_id, tool, **arguments)
    )
    db.add_message(
        session, at, "tool", json.dumps(result or {"success": True}), tool_call_id=call_id
    )
    return asked
