"""The mechanisms that every feature is built on. Nothing here knows a feature."""
