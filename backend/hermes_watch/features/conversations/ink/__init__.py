"""Inkwell's `ink chat` transcripts, a second source of conversations."""
