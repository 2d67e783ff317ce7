"""Running a command in order to measure it: `hermes-watch record` and `hermes-watch profile`."""
