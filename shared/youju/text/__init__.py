"""Text as search and quotation see it: terms, sentences, outlines and names."""
