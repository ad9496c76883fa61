"""The server's settings, sized for vector search on the machine at hand."""

import os
from contextlib import suppress
from pathlib import Path

_MB = 2**20


def server_settings() -> dict[str, str]:
    """Buffers cost memory only as data fills them, so a small library stays small."""
    memory = _memory_bytes() // _MB
    return {
        "shared_buffers": f"{min(max(memory // 4, 128), 8192)}MB",
        "effective_cache_size": f"{max(memory // 2, 128)}MB",
        "maintenance_work_mem": f"{min(max(memory // 8, 64), 2048)}MB",
        "work_mem": "32MB",
        "max_wal_size": "2GB",
        "random_page_cost": "1.1",
        # Compiling a query takes longer than any search does.
        "jit": "off",
        "timezone": "UTC",
        # A failed statement and its details can hold users' text.
        "log_min_error_statement": "panic",
        "log_error_verbosity": "terse",
        "log_checkpoints": "off",
    }


def _memory_bytes() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        return min(physical, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return physical
