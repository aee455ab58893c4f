import re

import judgemeter_stats
from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "statistics.md").read_text(encoding="utf-8")


def test_the_example_prints_what_its_comments_say(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*# (.*)$", code, re.MULTILINE)


def test_every_function_is_on_the_page():
    assert [name for name in judgemeter_stats.__all__ if name.islower() and f"`{name}`" not in PAGE] == []
