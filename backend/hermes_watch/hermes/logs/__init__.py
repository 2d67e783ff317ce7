"""agent.log and errors.log, with their rotated copies."""
