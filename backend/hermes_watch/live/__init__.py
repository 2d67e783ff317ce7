"""What keeps answers fresh: the cache, the watcher, the broadcast and the sampler."""
