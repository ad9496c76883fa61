import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from youju.access import LOCAL
from youju.db.keys import Keys
from youju.db.sessions import Reply, Sessions
from youju.db.usage import UsageLedger
from youju.errors import SessionNotFoundError
from youju.usage import Usage


@pytest.fixture
def sessions(database):
    return Sessions(database)


def reply(text, **fields):
    return Reply(str(uuid.uuid4()), text, "answered", "model", Usage(3, 2), **fields)


def converse(sessions, session, question, answer, retry=False):
    exchange = sessions.ask(LOCAL, session, question, {}, retry)
    sessions.answer(LOCAL, exchange, reply(answer))
    return exchange.session_id


def texts(sessions, session):
    return [message.content for message in sessions.messages(LOCAL, session)]


def test_an_answers_details_are_read_back(sessions):
    details = {"related": [{"title": "近"}], "claims": [{"text": "Two years."}], "finish_reason": "length"}
    exchange = sessions.ask(LOCAL, None, "How long?", {})
    sessions.answer(LOCAL, exchange, reply("Two years.", details=details))
    question, answer = sessions.messages(LOCAL, exchange.session_id)
    assert (question.related, question.claims, question.finish_reason) == ([], [], None)
    assert {name: getattr(answer, name) for name in details} == details


def test_a_retry_replaces_only_a_last_exchange_with_the_same_question(sessions):
    session = converse(sessions, None, "a", "1", retry=True)
    converse(sessions, session, "b", "2", retry=True)
    converse(sessions, session, "b", "3", retry=True)
    assert texts(sessions, session) == ["a", "1", "b", "3"]
    converse(sessions, session, "a", "4", retry=True)
    converse(sessions, session, "a", "5")
    assert texts(sessions, session) == ["a", "1", "b", "3", "a", "4", "a", "5"]


def test_the_late_answer_to_a_replaced_question_is_paid_for_but_not_shown(sessions, database):
    slow = sessions.ask(LOCAL, None, "a", {})
    converse(sessions, slow.session_id, "a", "second", retry=True)
    sessions.answer(LOCAL, slow, reply("first"))
    assert texts(sessions, slow.session_id) == ["a", "second"]
    assert UsageLedger(database).report(1)[0].total_tokens == 10


def test_retries_at_once_leave_one_exchange(sessions):
    session = converse(sessions, None, "a", "1")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: converse(sessions, session, "a", "2", retry=True), range(16)))
    assert texts(sessions, session) == ["a", "2"]


def test_a_retry_in_anothers_session_removes_nothing(sessions, database):
    session = converse(sessions, None, "a", "1")
    with pytest.raises(SessionNotFoundError):
        sessions.ask(Keys(database).create("other", "admin")[1], session, "a", {}, retry=True)
    assert texts(sessions, session) == ["a", "1"]
