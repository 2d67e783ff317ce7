"""Scores the leak verdict, and the classic SLOPE flag, on generated traces."""

import argparse
import sys
from collections import Counter

from benchmarks.trace_shapes import LEAKING, SHAPES, generate
from hermes_watch.features.memwatch.trace import Trace
from hermes_watch.features.memwatch.verdict import LEAKS, judge

TARGET = 0.95
# The rules were tuned on seeds below 1,000 and never on these.
FIRST_UNSEEN_SEED = 700_000


def score(shape: str, seeds: range) -> Counter[str]:
    counts: Counter[str] = Counter()
    for seed in seeds:
        generated, trace = generate(shape, seed), Trace()
        trace.extend(generated.samples)
        judgement, leaks = judge(trace), shape in LEAKING
        counts["traces"] += 1
        counts["verdict"] += judgement.verdict == generated.verdict
        counts["flag"] += ("SLOPE" in trace.figures().flags) == leaks
        if leaks and judgement.verdict in LEAKS:
            counts["found"] += 1
            rate = judgement.rate
            counts["covered"] += rate.low <= generated.leak_mb_per_hour <= rate.high
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    verdict, flag = (f"{counts[key] / counts['traces']:.1%}" for key in ("verdict", "flag"))
    covered = f"{counts['covered'] / counts['found']:.0%}" if counts["found"] else ""
    print(f"| {name} | {verdict} | {flag} | {covered} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=FIRST_UNSEEN_SEED)
    parser.add_argument("--seeds", type=int, default=200, help="for each shape")
    options = parser.parse_args()
    print("| Shape | `verdict` right | `SLOPE` right | True rate in the interval |")
    print("|---|--:|--:|--:|")
    total: Counter[str] = Counter()
    for shape in SHAPES:
        counts = score(shape, range(options.first_seed, options.first_seed + options.seeds))
        print_row(f"`{shape}`", counts)
        total += counts
    print_row(f"All {total['traces']:,}", total)
    sys.exit(total["verdict"] / total["traces"] < TARGET)


if __name__ == "__main__":
    main()
