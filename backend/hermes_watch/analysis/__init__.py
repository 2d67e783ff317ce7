"""Pure functions: no files, no processes, and the time is always passed in."""
