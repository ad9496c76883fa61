"""Who is calling and what they may do: keys, sign-in, and the checks on every route."""
