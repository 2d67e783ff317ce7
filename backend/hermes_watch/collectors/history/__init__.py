"""What the agent has done and learned, kept in our store since Hermes keeps no account of it."""
