"""One module per wire format, each a thin adapter over the chat service."""
