"""The former place of `json_files.recognition`."""

from youju_ingest.readers.json_files.recognition import read, recognises

__all__ = ["read", "recognises"]
