"""Lists all that is masked in some homes: `python -m benchmarks.false_masking HOME…`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from hermes_watch.core.secrets import HomeSecrets
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.home import Home
from hermes_watch.masking import find_secrets


def texts_of(home: Home) -> Iterator[str]:
    """Yields each message, and each line of the logs, memory, skills and cron outputs."""
    for profile in home.profiles():
        with Database(profile.state_db) as database:
            for row in database.query("SELECT content, tool_calls FROM messages"):
                yield from filter(None, row)
        for pattern in "logs/*.log", "memories/*.md", "skills/**/*.md", "cron/output/*/*.md":
            for path in profile.path.glob(pattern):
                yield from filter(None, path.read_text(errors="replace").splitlines())


def main() -> None:
    for home in (Home.locate(Path(each)) for each in sys.argv[1:]):
        with closing(HomeSecrets(home)) as secrets:
            secrets.refresh()
            texts = list(texts_of(home))
            found = Counter(t[max(a - 30, 0) : b] for t in texts for a, b in find_secrets(t))
        size_mb = sum(map(len, texts)) / 1e6
        print(f"{home.root}: {found.total()} places in {len(texts)} texts, {size_mb:.1f} MB")
        for place, count in found.most_common():
            print(f"{count:5} {place[:120]!r}")


if __name__ == "__main__":
    main()
