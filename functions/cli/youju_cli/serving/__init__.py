"""What `serve` runs, and the samples of `--demo`."""
