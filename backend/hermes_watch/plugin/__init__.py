"""The optional Hermes plugin, in `shipped`, and what puts it into a profile."""
