"""Whether the passages suffice for an answer."""
