"""The vector store, its rows and its search plans."""
