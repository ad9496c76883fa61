"""Sources: writing them, where they come from, and browsing those that are conversations."""
