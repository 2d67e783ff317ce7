"""What needs attention: `checks` gather evidence, `rules` judge it, and `inspector` runs both."""
