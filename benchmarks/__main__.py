"""Measures hermes-watch on large homes. It fails if a target is missed."""

import argparse
import os
import platform
import time
from pathlib import Path

from benchmarks.exits import exits
from benchmarks.live import live
from benchmarks.load import endurance, load
from benchmarks.race import race
from benchmarks.rig import open_rig
from benchmarks.routes import routes
from benchmarks.transcripts import transcripts
from tests.support.browser import NO_CHROMIUM, find_chromium
from tests.support.homes import CHECKOUT

PARTS = {part.__name__: part for part in (race, live, exits, routes, load, endurance, transcripts)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--scale", type=float, nargs="+", default=[1, 10], help="10 needs 9 GB of disk"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=PARTS,
        default=list(PARTS),
        help="endurance runs only at the largest scale",
    )
    parser.add_argument(
        "--homes",
        type=Path,
        default=CHECKOUT / ".cache" / "homes",
        metavar="FOLDER",
        help="where the homes are kept, and built anew after a week; a run writes only to a copy",
    )
    arguments, missed = parser.parse_args(), []
    if {"load", "endurance"} & {*arguments.only} and not find_chromium():
        raise SystemExit(NO_CHROMIUM)
    # An installed copy has its bytecode, and so has Hermes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # The times in the homes' logs are in UTC.
    os.environ["TZ"] = "UTC"
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for scale in sorted(arguments.scale):
        is_largest = scale == max(arguments.scale)
        if not (parts := [part for part in arguments.only if is_largest or part != "endurance"]):
            continue
        print(f"\n## Scale {scale:g}", flush=True)
        with open_rig(arguments.homes.resolve(), scale) as rig:
            for part in parts:
                started = time.monotonic()
                PARTS[part](rig)
                print(f"\n`{part}` took {time.monotonic() - started:.0f} s.", flush=True)
            missed += rig.missed
    if missed:
        raise SystemExit("\n".join(["\nMissed:", *missed]))


if __name__ == "__main__":
    main()
