"""These modules run a command in order to measure it, for `hermes-watch profile`."""
