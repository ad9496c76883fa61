"""What `youju ingest` and `youju sync` do beside the write path: progress, reports and watching."""
