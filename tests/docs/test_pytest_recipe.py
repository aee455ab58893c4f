import re

from tests.conftest import ROOT


def test_the_recipe_passes(tmp_path):
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL) if "def test_" in block]
    names = {}
    exec(code, names)
    names["test_the_judge_agrees_with_people"](tmp_path)
