"""What a model can do with the knowledge. Each tool is a plain function, offered to the LLM and over MCP."""
