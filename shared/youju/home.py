"""The folder in which Youju keeps its data on this machine."""

import os
from pathlib import Path

from youju.settings import Settings


def home(settings: Settings) -> Path:
    import platformdirs  # Not in the Lambda zips, which have no home.

    default = Path("/var/lib/youju") if os.geteuid() == 0 else platformdirs.user_data_path("youju")
    return (settings.home or default).expanduser().resolve()
