"""This package knows what Hermes writes. Nothing here changes a home or imports Hermes."""
