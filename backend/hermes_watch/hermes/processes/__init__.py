"""This package finds Hermes's processes, and measures them from outside."""
