"""A query bundle in, ranked passages out."""
