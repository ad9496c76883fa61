"""The people who sign in, and what they may read."""
