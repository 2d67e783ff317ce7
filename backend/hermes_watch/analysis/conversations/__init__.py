"""From sessions and their rows to conversations and their context."""
