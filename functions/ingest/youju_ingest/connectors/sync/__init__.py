"""The loop that makes a base match a connector, and the ways in which it is run."""
