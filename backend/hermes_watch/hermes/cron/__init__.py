"""A profile's cron folder, and the sessions that its jobs leave."""
