"""Pure functions, given the time and what was read. Only the bundled prices are loaded here."""
