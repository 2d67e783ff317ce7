"""The `sessions` table of state.db, with its usage."""
