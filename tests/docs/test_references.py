import re

import pyarrow.parquet as pq
import pytest

from docs.generate import pages
from judgemeter.sim.server import serve
from tests.conftest import ROOT
from tests.docs.pages import SIM_URL, output, run_page


def test_the_reference_pages_match_the_code():
    for path, text in pages():
        assert path.read_text(encoding="utf-8") == text, "run: python -m docs.generate"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_commands_for_running_judges(tmp_path):
    printed, folder = run_page("running.md", tmp_path)
    assert "First prompt" in output(printed, "judgemeter plan")
    assert "calls/s" in output(printed, "judgemeter bench")
    assert set(pq.read_table(folder / "labels.parquet")["outcome"].to_pylist()) == {"ok"}


def test_the_python_example(tmp_path, monkeypatch):
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL
    )[1]
    monkeypatch.chdir(tmp_path)
    names = {}
    with serve() as server:
        exec(code.replace(SIM_URL, server.base_url), names)
    assert names["kappa"].n == 40
