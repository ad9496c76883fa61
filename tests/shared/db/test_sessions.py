import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC

import pytest

from youju.access import LOCAL
from youju.db.insights.ratings import Ratings
from youju.db.insights.report import Reports
from youju.db.keys import Keys
from youju.db.sessions import Reply, Sessions
from youju.db.usage import UsageLedger
from youju.errors import ForbiddenError, SessionNotFoundError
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


def test_a_retry_keeps_the_answer_until_its_own_is_whole_and_the_rating_for_good(sessions, database):
    session = converse(sessions, converse(sessions, None, "a", "1"), "b", "2")
    Ratings(database).set(LOCAL, sessions.messages(LOCAL, session)[3].id, "down", "Wrong.")
    stopped = sessions.ask(LOCAL, session, "b", {}, retry=True)
    assert [past.answer for past in sessions.before(stopped, 9)] == ["1"]
    assert texts(sessions, session) == ["a", "1", "b", "2"]
    sessions.answer(LOCAL, stopped, reply("hal", error={"code": "cancelled"}))
    assert texts(sessions, session) == ["a", "1", "b", "2"]
    assert sessions.messages(LOCAL, session)[3].feedback == {"rating": "down", "comment": "Wrong."}

    converse(sessions, session, "b", "3", retry=True)
    assert texts(sessions, session) == ["a", "1", "b", "3"]
    assert [past.answer for past in sessions.before(sessions.ask(LOCAL, session, "c", {}), 9)] == ["1", "3"]
    [downvote] = Reports(database, 1, None, zone=UTC).report().downvoted
    assert (downvote.question, downvote.answer, downvote.comment) == ("b", "2", "Wrong.")


def test_an_admins_rating_never_takes_the_place_of_the_askers(sessions, database):
    ratings, (_, visitor), answer = Ratings(database), Keys(database).create("shop", "chat"), reply("1")
    exchange = sessions.ask(visitor, None, "a", {})
    sessions.answer(visitor, exchange, answer)

    def feedback():
        return [sessions.messages(caller, exchange.session_id)[1].feedback for caller in (visitor, LOCAL)]

    ratings.set(LOCAL, answer.id, "up", None)
    assert feedback() == [None, {"rating": "up", "comment": None}]
    ratings.set(visitor, answer.id, "down", "Wrong.")
    assert ratings.set(LOCAL, answer.id, "up", "Fine.") == ("down", "Wrong.")
    with pytest.raises(ForbiddenError):
        ratings.remove(LOCAL, answer.id)
    assert feedback() == [{"rating": "down", "comment": "Wrong."}] * 2
