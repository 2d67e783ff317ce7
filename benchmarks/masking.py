"""What masking costs: `python -m benchmarks.masking`. Times are CPU times, the best of several."""

import inspect
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from fastapi.testclient import TestClient

from hermes_watch import masking
from hermes_watch.app import create_app
from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.settings import Settings

LARGE_CHARS = 1_700_000
CODE = inspect.getsource(inspect)
# Each repeats the start of something that is looked for.
SHAPES = {
    "source code": CODE,
    "one word": "a",
    **{
        repr(text): text
        for text in (
            "token=", "token=f(", "password: a ", 'secret="', "sk-", "://a:", "curl ", "bearer ",
            "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----" + "Ab1" * 13 + " " * 400,
        )
    },
}  # fmt: skip


def milliseconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return (time.process_time() - started) * 1000


def page(folder: Path) -> None:
    (home := folder / "hermes").mkdir()
    with closing(StateWriter(home / "state.db")) as db:
        db.start_session("s", 1, "cli")
        for turn in range(50):
            text, call = CODE[turn * 2000 :], f"call_{turn}"
            db.add_message("s", 1, "user", text[:200])
            calls = tool_calls(call, "terminal", command=text[:150])
            db.add_message("s", 1, "assistant", "", tool_calls=calls)
            db.add_message("s", 1, "tool", json.dumps({"output": text[:4000]}), tool_call_id=call)
            db.add_message("s", 1, "assistant", text[:1000])
    app = create_app(Settings(home=home, state_dir=folder / "state"))
    http = TestClient(app, base_url="http://127.0.0.1")

    def fetch() -> None:
        http.get("/api/conversations/s/messages?limit=200").raise_for_status()

    off, cold, warm = [], [], []
    for _ in range(100):
        with patch("hermes_watch.model.mask", str), patch.object(masking, "_spans", lambda _: ()):
            off.append(milliseconds(fetch))
        masking._remembered.clear()
        cold.append(milliseconds(fetch))
        warm.append(milliseconds(fetch))
    print(
        f"A page of 200 messages: {min(off):.1f} ms unmasked, "
        f"{min(cold) - min(off):.1f} ms more at first, {min(warm) - min(off):.2f} ms more when warm"
    )


def scan_ms(unit: str, chars: int) -> float:
    text = (unit * (chars // len(unit) + 1))[:chars]
    return min(milliseconds(lambda: masking.find_secrets(text)) for _ in range(2))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page(Path(folder))
    for name, unit in SHAPES.items():
        tenth, whole = scan_ms(unit, LARGE_CHARS // 10), scan_ms(unit, LARGE_CHARS)
        print(f"{name[:32]:32} 0.17 MB {tenth:6.1f} ms   1.7 MB {whole:6.0f} ms")


if __name__ == "__main__":
    main()
