"""The state of a home, fit to attach to a bug report: `report --html` and `report --json`."""
