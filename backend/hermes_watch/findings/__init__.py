"""Runs every feature's checks, and serves their findings."""
