"""What the tests and the benchmarks share."""

import os
import tempfile

# Nothing that they start may read the developer's own config, which would send real alerts.
_no_config = tempfile.TemporaryDirectory(prefix="hermes-watch-config-")
os.environ["XDG_CONFIG_HOME"] = _no_config.name
os.environ.pop("HERMES_WATCH_CONFIG", None)
