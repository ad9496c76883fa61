"""The bucket and its worker."""
