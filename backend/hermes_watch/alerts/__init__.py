"""Sends findings to the channels that the user has named."""
