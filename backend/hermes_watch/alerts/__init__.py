"""Sends findings, the digest and the heartbeat to the addresses that the user has named."""
