"""From memory samples to figures, charts and a verdict on leaks."""
