"""Files and chats in, nodes out."""
