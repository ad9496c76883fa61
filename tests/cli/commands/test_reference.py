from tests.support.cli_reference import PAGE, reference


def test_the_page_shows_the_current_help():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `python -m tests.support.cli_reference`."
