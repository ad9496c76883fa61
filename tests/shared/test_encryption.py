import stat

import pytest

from youju.encryption import KEY_FILE, decrypt, encrypt
from youju.errors import SetupError
from youju.settings import Settings


def test_the_default_key_is_a_private_file_that_the_variable_can_stand_in_for(tmp_path):
    settings = Settings(home=tmp_path / "home")
    stored = encrypt(settings, "令牌 s3cret")
    [file] = settings.home.iterdir()
    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == (KEY_FILE, 0o600)
    assert "s3cret" not in stored
    assert decrypt(settings, stored) == decrypt(Settings(secret_key=file.read_text()), stored) == "令牌 s3cret"


def test_another_key_opens_nothing(tmp_path):
    stored = encrypt(Settings(secret_key="one"), "s3cret")
    assert decrypt(Settings(secret_key="two"), stored) is None
    assert decrypt(Settings(home=tmp_path), stored) is None


def test_a_key_that_could_not_last_is_refused(tmp_path, monkeypatch):
    (tmp_path / KEY_FILE).touch()
    with pytest.raises(SetupError, match="is empty"):
        encrypt(Settings(home=tmp_path), "s3cret")
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "ingest")
    with pytest.raises(SetupError, match="YOUJU_SECRET_KEY"):
        encrypt(Settings(), "s3cret")
