"""Answers without an LLM, in the sources' own words."""
