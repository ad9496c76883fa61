"""Tokens and model keys as the database stores them: encrypted, under a key that neither it nor its backups hold."""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from youju.errors import SetupError
from youju.home import home
from youju.settings import Settings

KEY_FILE = "secret.key"


def encrypt(settings: Settings, text: str) -> str:
    return _cipher(_secret(settings)).encrypt(text.encode()).decode()


def decrypt(settings: Settings, stored: str) -> str | None:
    """None if it was stored under another key, as after a restore on another machine. Ask for it again then."""
    try:
        return _cipher(_secret(settings)).decrypt(stored.encode()).decode()
    except InvalidToken:
        return None


@cache
def _cipher(secret: str) -> Fernet:
    """The secret is stretched, since YOUJU_SECRET_KEY may be a phrase."""
    key = hashlib.scrypt(os.fsencode(secret), salt=b"youju", n=2**14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(key))


def _secret(settings: Settings) -> str:
    if settings.secret_key:
        return settings.secret_key.get_secret_value().strip()
    if settings.on_lambda:
        raise SetupError("Tokens and model keys are stored encrypted. Set YOUJU_SECRET_KEY on every function.")
    file = home(settings) / KEY_FILE
    try:
        if not file.exists():
            _make(file)
        secret = os.fsdecode(file.read_bytes()).strip()
    except OSError as error:
        raise SetupError(f"{file} cannot be used: {error.strerror}. Mend that, or set YOUJU_SECRET_KEY.") from None
    if not secret:
        raise SetupError(f"{file} is empty. Put the key back, or delete the file to have a new one made.")
    return secret


def _make(file: Path) -> None:
    """It appears whole and for its owner alone. Of two processes at once, the first one's stays."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        os.link(draft.name, file)
