"""Lightweight markup, notebooks and books."""
