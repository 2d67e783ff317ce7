"""What the plugin costs the real Hermes for each event: `python -m benchmarks.plugin_cost`.

Hermes runs turns with a prompt of 200,000 tokens and its usual tools, against a scripted model.
"""

import json
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hermes_watch.hermes.home import Home
from hermes_watch.plugin.install import install
from tests.support.hermes import Hermes, install_hermes
from tests.support.model_server import MODEL, run_model_server, tool_call

TURNS = 20
TARGET_MS = 1
NOT_USED = "pre_api_request (not used)"


def main() -> None:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()), "hermes")
        home.mkdir()
        model = stack.enter_context(run_model_server())
        hermes = Hermes(install_hermes(), home, model, stack)
        hermes.configure(approvals={"mode": "manual"}, compression={"enabled": False})
        list(install(Home(home).default_profile))
        for _ in range(TURNS):
            model.replies.put(tool_call("terminal", command="rm -rf ./no-such-folder"))
            model.replies.put({"content": "It is gone. " * 200})
        code = Path(__file__).with_name("plugin_cost_in_hermes.py").read_text()
        given = {"turns": TURNS, "route": {"model": MODEL, **hermes.route}, "not_used": NOT_USED}
        result = json.loads(hermes.python(code, json.dumps(given)).splitlines()[-1])
        lines = (home / "logs/hermes-watch.jsonl").read_text().splitlines()
    [sizes] = [each["sizes"] for each in map(json.loads, lines) if "sizes" in each]
    print("| Hook | Events | First, ms | Median, ms | Slowest later, ms |\n|---|--:|--:|--:|--:|")
    for hook, times in result["cpu_ms"].items():
        figures = times[0], statistics.median(times), max(times[1:])
        print(f"| {hook} | {len(times)} | {' | '.join(f'{each:.2f}' for each in figures)} |")
    print(f"\nTimes are CPU times. The request had {result['request_chars']:,} characters.")
    print(f"The plugin has {len(sizes)} tool schemas, of {sum(sizes.values()):,} characters.")
    print(f"`pre_api_request` would have been given {result['tools_in_copy']} of them.")
    medians = [statistics.median(ms) for hook, ms in result["cpu_ms"].items() if hook != NOT_USED]
    sys.exit(max(medians) >= TARGET_MS or sizes != result["sent_sizes"])


if __name__ == "__main__":
    main()
