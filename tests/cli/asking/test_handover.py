import signal
import stat
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from tests.support.service import eventually
from tests.support.shop import WARRANTY, stock
from youju.errors import YoujuError
from youju.settings import Settings
from youju_chat.schemas import ChatRequest, SearchRequest
from youju_cli.asking import handover
from youju_cli.asking.work import work

pytestmark = pytest.mark.slow


@pytest.fixture
def settings():
    """In a home whose path is short enough for a socket."""
    with tempfile.TemporaryDirectory() as home:
        yield Settings(home=Path(home))


def test_a_server_with_the_same_settings_does_the_work(settings, runtime, client):
    stock(client)
    with handover.accepting(settings, partial(work, runtime)):
        *drafts, last = handover.hand_over(settings, ChatRequest(message=WARRANTY).model_dump(mode="json"))
        assert "two years" in drafts[-1]["draft"] == last["response"]["answer"]
        (found,) = handover.hand_over(settings, SearchRequest(query="lamp").model_dump(mode="json"))
        assert found["response"]["results"][0]["source_id"] == "lamp"
        with pytest.raises(YoujuError, match='No knowledge base is named "typo"'):
            list(handover.hand_over(settings, SearchRequest(query="a", knowledge=["typo"]).model_dump(mode="json")))


def test_other_settings_other_users_and_a_stopped_server_get_nothing(settings):
    with handover.accepting(settings, lambda request: iter([{"response": request}])):
        assert list(handover.hand_over(settings.model_copy(update={"log_level": "debug"}), {})) == [{"response": {}}]
        assert handover.hand_over(settings.model_copy(update={"gate_threshold": 0.9}), {}) is None
        assert stat.S_IMODE((settings.home / "commands").stat().st_mode) == 0o700
    assert handover.hand_over(settings, {}) is None


def test_a_slow_server_is_waited_for(settings, monkeypatch):
    monkeypatch.setattr(handover, "_BEAT_SECONDS", 0.01)
    monkeypatch.setattr(handover, "_SILENCE_SECONDS", 1)
    with handover.accepting(settings, lambda request: time.sleep(1.5) or iter([{"response": request}])):
        assert list(handover.hand_over(settings, {})) == [{"response": {}}]


def test_a_command_beside_a_server_loads_no_driver_and_works_alone_once_that_is_suspended(
    installed, settings, database_url
):
    youju = installed.using(YOUJU_HOME=str(settings.home), YOUJU_DATABASE_URL=database_url)
    with youju.serving() as (process, _):
        eventually(lambda: list(settings.home.glob("commands/*")))
        imports = youju.using(PYTHONPROFILEIMPORTTIME="1")("search", "lamp").succeeded().err
        assert "youju_chat.schemas" in imports
        assert not [name for name in ("psycopg", "sqlalchemy", "llama_index") if name in imports]
        process.send_signal(signal.SIGSTOP)
        try:
            assert youju("search", "lamp", "--json").succeeded().json["results"] == []
        finally:
            process.send_signal(signal.SIGCONT)
