"""A message, its history and its page in, a query bundle out."""
