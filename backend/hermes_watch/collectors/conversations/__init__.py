"""Conversations from either source: their transcripts, their context, and search."""
