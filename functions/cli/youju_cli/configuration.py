"""A command's settings. Kept apart from `workspace`, so that reading them imports no database driver."""

import logging

from youju import logs
from youju.settings import Settings


def load_settings() -> Settings:
    """A command reports its own failures, so the log is off unless YOUJU_LOG_LEVEL asks for it."""
    settings = Settings.load()
    logs.configure(
        settings.log_level if "log_level" in settings.model_fields_set else logging.getLevelName(logging.CRITICAL)
    )
    return settings
