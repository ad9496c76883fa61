"""Question files, and the choice of a threshold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju.errors import InvalidRequestError
from youju_cli.evaluation.calibration import calibrate
from youju_cli.evaluation.questions import LabelledQuestion, read_questions
from youju_cli.evaluation.results import Miss, QuestionResult, Scores

QUESTIONS = [
    LabelledQuestion("保修期是多久，能延长吗？", ("说明书.md", "faq.md"), ("两年",)),
    LabelledQuestion("谁赢了世界杯？"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize(
    "text",
    [
        "question,source,answer\r\n保修期是多久，能延长吗？,说明书.md|faq.md,两年\r\n,,\r\n谁赢了世界杯？,unanswerable,\r\n",
        "\n问题;来源;答案\n保修期是多久，能延长吗？;说明书.md | faq.md;两年\n谁赢了世界杯？\n",
        "Question\tExpected source\tAnswer\tUnanswerable\n保修期是多久，能延长吗？\t说明书.md|faq.md\t两年\t\n"
        "谁赢了世界杯？\t\t\tyes",
        '{"question": "保修期是多久，能延长吗？", "source": ["说明书.md", "faq.md"], "answer": "两年"}\n\n'
        '{"question": "谁赢了世界杯？", "unanswerable": true}\n',
    ],
    ids=["csv", "semicolons", "tabs", "jsonl"],
)
def test_a_question_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "questions").write_bytes(text.encode(encoding))
    assert read_questions(tmp_path / "questions") == QUESTIONS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ("question,source\n", "no questions"),
        ("question,file\nWhy?,a.md", "line 2 needs a `source`"),
        ("question,source\n,a.md", "line 2 needs a `question`"),
        ("question,source\nWell, why?,a.md", "line 2 has more cells"),
        ('{"question": "Why?", "source": "a"}\n{"question"', "line 2 is not a JSON object"),
        ('{"question": "Why?", "source": "a", "unanswerable": true}', "Remove one"),
    ],
)
def test_a_faulty_question_file_is_explained(tmp_path, text, message):
    (tmp_path / "questions").write_text(text)
    with pytest.raises(InvalidRequestError, match=message):
        read_questions(tmp_path / "questions")


def answered(number, score, right):
    question = LabelledQuestion(f"question {number}", ("a",) if right else ())
    return QuestionResult(question, True, right, score, 0, None if right else Miss("passed the gate", ""))


def test_the_threshold_falls_in_the_gap_and_is_judged_on_other_questions():
    results = [answered(number, 0.8 if number < 10 else 0.2, number < 10) for number in range(20)]
    calibration = calibrate(results, 0.3, former_threshold=0.1)
    assert (calibration.threshold, calibration.fitted_on) == (0.5, 10)
    assert (calibration.before.wrong_answers, calibration.after.wrong_answers) == (5, 0)
    assert (calibration.after.right_answers, calibration.after.right_refusals) == (5, 5)


def test_an_unreachable_error_rate_is_said_to_be_so():
    results = [answered(number, 0.2 if number < 10 else 0.8, number < 10) for number in range(20)]
    with pytest.raises(InvalidRequestError, match="--error-rate"):
        calibrate(results, 0.1, 0.5)


@given(st.lists(st.tuples(st.floats(0.01, 0.9), st.booleans()), max_size=30), st.floats(0, 1), st.randoms())
def test_the_rate_holds_on_the_fitted_half_whatever_the_order(outcomes, rate, random):
    results = [answered(number, *outcome) for number, outcome in enumerate([*outcomes, *[(1, True)] * 31])]
    calibration = calibrate(results, rate, 0.5)
    whole, held_out = Scores.of(results, calibration.threshold), calibration.after
    assert whole.wrong_answers - held_out.wrong_answers <= rate * (whole.answers - held_out.answers)
    assert calibrate(random.sample(results, len(results)), rate, 0.5) == calibration
