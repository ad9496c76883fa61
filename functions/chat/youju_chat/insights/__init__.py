"""The loop that mends a knowledge base: logged questions, their gaps, and curated answers."""
