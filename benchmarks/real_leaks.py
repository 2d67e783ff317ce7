"""Records real processes for twelve minutes, some of which leak, and prints their verdicts."""

import json
import subprocess
import sys
import tempfile
import time

from tests.support import allocator

TURN_S = 6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record = [sys.executable, "-m", "hermes_watch", "record", "--json"]
        record += ["--home", f"{folder}/home", "--state-dir", f"{folder}/state", "--"]
        recorders = {
            shape: subprocess.Popen(
                [*record, sys.executable, allocator.__file__, shape],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
            )
            for shape in allocator.VERDICTS
        }
        for _ in range(allocator.TURNS):
            for recorder in recorders.values():
                recorder.stdin.write(b"\n")
                recorder.stdout.readline()
            time.sleep(TURN_S)
        traces = {shape: json.loads(each.communicate()[0]) for shape, each in recorders.items()}
    print("| Program | Expected | `verdict` | Flags | Reason |\n|---|---|---|---|---|")
    for shape, trace in traces.items():
        cells = shape, allocator.VERDICTS[shape], trace["verdict"], " ".join(trace["flags"])
        print(f"| {' | '.join(cells)} | {trace['verdict_reason']} |")
    sys.exit({shape: trace["verdict"] for shape, trace in traces.items()} != allocator.VERDICTS)


if __name__ == "__main__":
    main()
