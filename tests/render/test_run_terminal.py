import judgemeter
from judgemeter.cli.run import print_run
from tests.runner.rig import items, scripted, spec


def test_a_spent_budget_does_not_advise_the_same_command(tmp_path, capsys):
    with scripted() as server:
        print_run(judgemeter.run(spec(server.base_url), tmp_path / "run", items=items(3), max_cost=0))
    said = " ".join(capsys.readouterr().err.split())
    assert "raise --max-cost" in said and "same command" not in said


def test_calls_that_were_never_sent_are_not_shown_as_failed(tmp_path, capsys):
    with scripted() as server:
        print_run(judgemeter.run(spec(server.base_url), tmp_path / "run", items=items(3), max_cost=0))
    header = next(line for line in capsys.readouterr().out.splitlines() if "judge " in line)
    assert "not asked" in header and "failed" not in header
