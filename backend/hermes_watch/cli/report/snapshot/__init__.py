"""A snapshot is the state of a home for a bug report, from `report --html` or `report --json`."""
