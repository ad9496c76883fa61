"""The ways to answer a question: a curated answer, a quotation, or an LLM with tools. Each yields `events`."""
