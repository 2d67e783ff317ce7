"""Each profile's log: its records, their repeats, and what it says of each session."""
