"""Where the agent worked: projects, their sessions and their git state."""
