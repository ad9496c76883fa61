"""JSON and JSON Lines: streamed record by record, and recognised by their shape."""
