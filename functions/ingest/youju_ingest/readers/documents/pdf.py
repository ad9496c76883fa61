from youju_ingest.readers.pdf.reader import read

__all__ = ["read"]
