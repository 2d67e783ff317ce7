"""Memory traces, and the processes that they are of."""
