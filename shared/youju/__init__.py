"""What the chat function, the ingest function and the command line share."""
