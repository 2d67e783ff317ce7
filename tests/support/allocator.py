"""A program whose memory takes a named shape. Each line of input is one of 120 turns."""

import mmap
import sys

TURNS = 120
VERDICTS = {
    "leak": "leak",
    "leak_under_garbage": "leak",
    "stairs": "leak",
    "warm_up": "stable",
    "garbage": "stable",
    "step": "stable",
    "spike": "stable",
    "churn": "stable",
}


def block(megabytes):
    """Mapped by itself, so that dropping it gives the pages back at once."""
    pages = mmap.mmap(-1, megabytes * 2**20)
    pages.write(b"x" * len(pages))
    return pages


def main(shape):
    kept, passing = [], []
    for turn, _ in enumerate(sys.stdin):
        if "leak" in shape:
            kept.append([f"entry {turn} {n}" for n in range(4000)])
        if "garbage" in shape:
            passing = [*passing, block(2)] if turn % 13 else []
        if shape == "churn":
            passing = [{"n": n} for n in range(turn * 7919 % 50 * 1000)]
        if shape == "stairs" and turn % 20 == 10:
            kept.append(block(10))
        if shape == "warm_up" and turn < TURNS // 3:
            kept.append(block(1))
        if shape == "step" and turn == 80:
            kept.append(block(50))
        if shape == "spike":
            passing = (passing or [block(50)]) if 85 < turn < 100 else []
        print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
