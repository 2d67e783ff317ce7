"""Cron jobs, their scheduler and their past runs."""
