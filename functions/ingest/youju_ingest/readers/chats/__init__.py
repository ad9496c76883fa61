"""Readers of AI chat histories: one module per format."""
