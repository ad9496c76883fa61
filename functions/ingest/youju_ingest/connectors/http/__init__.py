"""How connectors reach other servers."""
