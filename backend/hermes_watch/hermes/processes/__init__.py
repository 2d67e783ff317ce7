"""Finding Hermes's processes, and measuring them from outside."""
