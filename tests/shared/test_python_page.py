import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_example_runs(database_url, monkeypatch, capsys):
    monkeypatch.setenv("YOUJU_DATABASE_URL", database_url)
    exec(re.search(r"```py\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    names["runtime"].database.release()
    assert capsys.readouterr().out == "x200 added\nThe X200 has a warranty of two years. [1] ['x200']\n"
