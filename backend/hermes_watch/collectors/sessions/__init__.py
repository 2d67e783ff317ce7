"""The rows of Hermes's `sessions` table: cached, saved across restarts, and filtered."""
