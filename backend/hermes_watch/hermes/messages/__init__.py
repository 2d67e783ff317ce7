"""The `messages` table of state.db, and what its texts hold."""
