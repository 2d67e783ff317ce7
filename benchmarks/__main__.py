"""Measures hermes-watch on large homes. It fails if a target is missed."""

import argparse
import os
import platform

from benchmarks.endurance import endurance
from benchmarks.live import live
from benchmarks.load import load
from benchmarks.race import race
from benchmarks.rig import open_rig
from benchmarks.routes import routes

PARTS = {part.__name__: part for part in (race, live, routes, load, endurance)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--scale", type=float, nargs="+", default=[1, 10], help="10 needs 9 GB of disk"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments, missed = parser.parse_args(), []
    # As in an installed copy, and as for Hermes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for scale in arguments.scale:
        print(f"\n## Scale {scale:g}", flush=True)
        with open_rig(scale) as rig:
            for part in arguments.only:
                PARTS[part](rig)
            missed += rig.missed
    if missed:
        raise SystemExit("\n".join(["\nMissed:", *missed]))


if __name__ == "__main__":
    main()
