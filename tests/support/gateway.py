"""The files in which a gateway reports on itself."""

import os
import sys
import time

import psutil

from hermes_watch.demo.files import iso, write_json
from hermes_watch.hermes.processes.records import recorded_start_time

ALIVE = {"pid": os.getpid(), "start_time": recorded_start_time(psutil.Process())}
ELSEWHERE = {"pid": os.getpid(), "start_time": 1, "argv": ["/opt/elsewhere/hermes", "gateway"]}
GONE = ELSEWHERE | {"argv": [sys.executable]}


def write_state(home, process, state="running", age_s=900, **fields):
    record = process | {"gateway_state": state, "updated_at": iso(time.time() - age_s)}
    write_json(home / "gateway_state.json", record | fields)


def beat(home, age_s):
    write_json(home / "state/gateway.heartbeat", {"updated_at": iso(time.time() - age_s)})
