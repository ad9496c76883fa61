"""What `ask` and `search` do, in their own process or in a running server, and how the result looks."""
