"""Who may use the service: signing in, the people who have, keys, and assistants."""
