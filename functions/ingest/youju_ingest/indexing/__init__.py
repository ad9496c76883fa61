"""Sources in, nodes out: clean, redact, chunk, pair turns, embed."""
