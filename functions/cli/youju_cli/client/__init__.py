"""`Youju`, the Python client, over this machine's data or a server. The command line's `--url` uses it too."""
