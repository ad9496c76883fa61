import pytest

from youju.errors import SetupError
from youju.settings import Settings


def test_every_secret_can_come_from_a_file(tmp_path, monkeypatch):
    names = Settings.secret_names()
    assert {"database_url", "secret_key", "llm_api_key", "git_token", "oidc_client_secret", "api_key"} <= set(names)
    sign_in = {"OIDC_ISSUER": "https://id.test", "OIDC_CLIENT_ID": "a", "OIDC_ADMINS": "@a.test"}
    for name, value in (sign_in | {"PUBLIC_URL": "https://a.test"}).items():
        monkeypatch.setenv(f"YOUJU_{name}", value)
    for name in names:
        (tmp_path / name).write_bytes(f"\ufeffof {name}\r\n".encode())
        monkeypatch.setenv(f"YOUJU_{name.upper()}_FILE", str(tmp_path / name))
    assert [getattr(Settings.load(), name).get_secret_value() for name in names] == [f"of {name}" for name in names]


@pytest.mark.parametrize(
    ("content", "variable", "cause"),
    [(None, "", "No such file"), (b"\n", "", "is empty"), (b"\xff", "", "not text"), (b"hush", "hush", "Both")],
)
def test_a_file_that_gives_no_secret_is_named(tmp_path, monkeypatch, content, variable, cause):
    if content:
        (tmp_path / "hush").write_bytes(content)
    monkeypatch.setenv("YOUJU_LLM_API_KEY", variable)
    monkeypatch.setenv("YOUJU_LLM_API_KEY_FILE", str(tmp_path / "hush"))
    with pytest.raises(SetupError, match=cause) as raised:
        Settings.load()
    assert "YOUJU_LLM_API_KEY_FILE" in raised.value.message and "hush" not in raised.value.message
