import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, refusal


def srt(*cues, step=2):
    times = (f"00:{at * step // 60:02}:{at * step % 60:02},100" for at in range(len(cues)))
    return "".join(
        f"{n}\n{time} --> {time}\n{cue}\n\n" for n, (time, cue) in enumerate(zip(times, cues, strict=True), 1)
    )


def test_a_meeting_reads_as_what_each_speaker_said():
    meeting = (
        "WEBVTT - Weekly\n\nNOTE made by a tool\n\nSTYLE\n::cue { color: red }\n\n"
        "4f2a/1-0\n00:12:01.100 --> 00:12:02.000 align:start\n<v Ada King>The fee is\n<b>under</b> 5 &lt; 7</v>\n\n"
        "4f2a/1-1\n12:03.000 --> 12:04.000\n<v.loud Ada King>euros.</v>\n\nNOTE check this\n\n"
        "00:12:05.000 --> 00:12:06.000\n<v Bo>Yes.\n<v Cy>Yes.\n\n"
        "01:02:03.000 --> 01:02:04.000\n<v Cy>We close at\n18\n"
    )
    assert document(meeting, "weekly.vtt").text == (
        "[0:12:01] Ada King: The fee is under 5 < 7 euros.\n\nBo: Yes.\n\nCy: Yes.\n\n[1:02:03] Cy: We close at 18"
    )


@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
@pytest.mark.parametrize("spoil", [("", ""), ("\n", "\r\n"), ("\n\n", "\n"), ("\n\n", "\n \n\n"), (",100", ".1")])
def test_subtitles_read_as_sentences_however_they_were_saved(name, spoil):
    cues = srt("{\\an8}<i>It costs</i>", "300", '<font color="red">euros.</font> Note: a year.').replace(*spoil)
    assert document(cues.encode("utf-8-sig"), name).text == "[0:00:00] It costs 300 euros. Note: a year."


def test_names_before_the_words_are_speakers():
    cues = srt("张伟：发布改到", "张伟：三月第二周。", "Li Na: Then we print", "on Friday.")
    assert document(cues, "a.srt").text == "[0:00:00] 张伟: 发布改到三月第二周。\n\nLi Na: Then we print on Friday."


def test_a_time_stands_about_once_a_minute_and_never_within_a_sentence():
    paragraphs = document(srt(*["It goes", "on and", "on."] * 20, step=7), "a.srt").text.split("\n\n")
    assert len(paragraphs) == 7
    assert all(one.startswith("[0:0") and one.endswith("on.") for one in paragraphs)


def test_rolling_captions_say_each_line_once():
    cues = [" \nthe<00:00:01.000><c> fee</c>", "the fee\n ", "the fee\nis<00:00:03.000><c> five</c>"]
    rolling = "WEBVTT\n\n" + "".join(f"00:00:01.000 --> 00:00:02.000\n{cue}\n\n" for cue in cues)
    assert document(rolling, "a.vtt").text == "[0:00:01] the fee is five"


def test_a_transcript_without_cues_is_refused():
    assert "empty" in refusal("WEBVTT\n\n", "a.vtt")


@given(st.lists(st.from_regex(r"[a-z0-9]{1,8}( [a-z0-9]{1,8}){0,3}\.?", fullmatch=True), min_size=1, max_size=20))
def test_every_word_is_kept_in_order(cues):
    words = document(srt(*cues, step=25), "a.srt").text.split()
    assert [word for word in words if not word.startswith("[")] == " ".join(cues).split()
