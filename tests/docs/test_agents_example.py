import re

from tests.docs.pages import output, run_page


def test_the_agents_example_ranks_and_gates_on_the_checklists_score(tmp_path):
    printed, _ = run_page("items.md", tmp_path)
    found = re.search(r"new is better than old by \S+ \[(\S+), (\S+)\]", output(printed, "judgemeter rank"))
    # An agent that does right with chance p scores p, less (1 - p) times 2/5 or 2/8 for the voucher.
    assert float(found[1]) < (0.85 - 0.6) * (1 + (2 / 5 + 2 / 8) / 2) < float(found[2])
    assert output(printed, "judgemeter gate").startswith("PASS")
