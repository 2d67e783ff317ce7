"""What the System page shows of a home, and of the dashboard itself."""
