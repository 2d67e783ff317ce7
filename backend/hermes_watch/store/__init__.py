"""Our own state: one SQLite file, the traces that the sampler writes, and caches."""
