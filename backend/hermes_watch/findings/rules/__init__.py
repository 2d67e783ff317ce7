"""Pure functions from evidence and thresholds to findings. One cause gives one finding."""
