"""What masking costs: `python -m benchmarks.masking`. Times are CPU times, the best of several."""

import inspect
import secrets
import time
from collections.abc import Callable

from hermes_watch import masking

LARGE_CHARS, HOME_SECRETS = 1_700_000, 10
CODE = inspect.getsource(inspect)
# Each repeats the start of something that is looked for.
SHAPES = {
    "source code": CODE,
    "one word": "a",
    **{
        repr(text): text
        for text in (
            "token=", "token=f(", "password: a ", 'secret="', "sk-", "://a:", "curl ", "bearer ",
            "set key ", "password ", "cookies: {", "密码：", "...",
            "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----" + "Ab1" * 13 + " " * 400,
        )
    },
}  # fmt: skip


def milliseconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return (time.process_time() - started) * 1000


def scan_ms(unit: str, chars: int) -> float:
    text = (unit * (chars // len(unit) + 1))[:chars]
    return min(milliseconds(lambda: masking.find_secrets(text)) for _ in range(2))


def main() -> None:
    masking.mask_values("a home", [secrets.token_urlsafe() for _ in range(HOME_SECRETS)])
    lines = CODE.splitlines()
    each_us = min(milliseconds(lambda: [*map(masking.find_secrets, lines)]) for _ in range(3))
    print(f"{'a line of code':32} {each_us * 1000 / len(lines):.1f} µs")
    for name, unit in SHAPES.items():
        tenth, whole = scan_ms(unit, LARGE_CHARS // 10), scan_ms(unit, LARGE_CHARS)
        print(f"{name[:32]:32} 0.17 MB {tenth:6.1f} ms   1.7 MB {whole:6.0f} ms")


if __name__ == "__main__":
    main()
