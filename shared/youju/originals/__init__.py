"""The files that sources came from: who may see them, their addresses, and their pages as pictures."""
