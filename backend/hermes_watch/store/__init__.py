"""Our own state: one SQLite file, and the traces that the sampler writes."""
