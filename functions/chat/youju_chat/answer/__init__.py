"""Passages in, a cited answer out: by an LLM, or by quotation."""
