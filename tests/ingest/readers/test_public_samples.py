"""Every public sample, against the counts and phrases that the README beside them states."""

import re
from pathlib import Path

import pytest

from youju.sources import Conversation
from youju_ingest.indexing.redaction import redact
from youju_ingest.readers import read_paths

pytestmark = pytest.mark.reference

SAMPLES = Path(__file__).parents[4] / "shared/data/chats"
NOBODYS_WORDS = re.compile(
    r"<(?:think|antThinking|tool-use|user_query|environment_context|command-name)|\[REDACTED\]|†"
)


@pytest.fixture(scope="module")
def descriptions():
    sections = (SAMPLES / "README.md").read_text("utf-8").split("\n## ")[1:]
    return {SAMPLES / section.partition("\n")[0]: section for section in sections}


def test_every_sample_is_described(descriptions):
    assert set(descriptions) == {path for path in SAMPLES.glob("*/*") if path.parent.name != "licenses"}


def test_every_sample_gives_its_conversations_and_phrases(descriptions, subtests):
    for path, description in descriptions.items():
        with subtests.test(path.name):
            items = list(read_paths([path]))
            chats = [item for item in items if isinstance(item, Conversation)]
            messages = [message for chat in chats for message in chat.messages]
            stated = re.search(r"Conversations: (?:\d+ entries, only )?(\d+)(.*)", description)
            assert len(chats) == int(stated[1])
            assert all(item.status == "skipped" for item in items if item not in chats)
            if prompts := re.findall(r"([\d,]+) (?=prompts?|and \d+ prompts)", stated[2]):
                expected = sum(int(count.replace(",", "")) for count in prompts)
                assert sum(message.role == "user" for message in messages) == expected
            for role, phrase in re.findall(r"- (User|Assistant): `(.+)`", description):
                assert any(phrase in message.content for message in messages if message.role == role.lower())
            assert not [message for message in messages if NOBODYS_WORDS.search(message.content)]
            assert [redact(chat) for chat in chats] == [(chat, 0) for chat in chats]
