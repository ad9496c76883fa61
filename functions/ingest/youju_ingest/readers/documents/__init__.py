"""Readers of documents: one module per format."""
