"""The same labels must give the same figures and intervals, however they are ordered, named or stored."""

import random
from functools import cache

import pytest

import judgemeter
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from tests.invariance import study
from tests.invariance.analyses import ANALYSES
from tests.invariance.figures import assert_same, figures

every_analysis = pytest.mark.parametrize("analysis", ANALYSES)
every_design = pytest.mark.parametrize("design", study.DESIGNS)


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    def run(analysis, rows, design, items=None, **options):
        file = study.written(tmp_path_factory.mktemp("labels") / "labels.jsonl", rows)
        result = ANALYSES[analysis](file, spec=study.spec(design), items=items or study.items(), **options)
        return figures(result)

    return run


@pytest.fixture(scope="module")
def expected(analyse):
    return cache(lambda analysis, design: analyse(analysis, study.long_rows(), design))


def shuffled(rows):
    return random.Random(2).sample(rows, len(rows))


def test_the_study_has_every_section_of_the_report(expected):
    sections = {path[2] for design in study.DESIGNS for path in expected("report", design) if len(path) > 3}
    assert sections >= {"pairs", "alpha", "ceiling", "calibration", "consensus", "corrected", "stability"}
    assert sections >= {
        "scores",
        "position",
        "biases",
        "confidence",
        "disagreements",
        "strata",
        "dawid_skene",
        "alt_test",
    }


@every_analysis
@every_design
def test_shuffled_rows(analyse, expected, analysis, design):
    """Raters are listed in order of first appearance, so one row of each stays in front."""
    rows = study.long_rows()
    leading = list({(row["rater"], row["criterion"]): row for row in rows}.values())
    rows = leading + shuffled([row for row in rows if not any(row is first for first in leading)])
    assert_same(analyse(analysis, rows, design, shuffled(study.items())), expected(analysis, design))


@every_analysis
def test_renamed_ids(analyse, expected, analysis):
    """The new ids, of items and of clusters, sort in another order than the old."""
    items = study.items()
    old_ids = [*dict.fromkeys(item[field] for field in ("item_id", "session") for item in items)]
    new = {old: f"x{number:03}" for number, old in enumerate(shuffled(old_ids))}
    rows = [row | {"item_id": new[row["item_id"]]} for row in study.long_rows()]
    items = [item | {"item_id": new[item["item_id"]], "session": new[item["session"]]} for item in items]
    renamed = {
        tuple((new[key[0]],) if isinstance(key, tuple) and key[0] in new else key for key in path): new.get(
            v, v
        )
        for path, v in expected(analysis, "clusters").items()
    }
    assert_same(analyse(analysis, rows, "clusters", items), renamed)


@every_analysis
def test_wide_against_long(analyse, analysis):
    rows = [row | {"confidence": None} for row in study.long_rows(trials=1)]
    wide = {item["item_id"]: {"item_id": item["item_id"]} for item in study.items()}
    for row in rows:
        wide[row["item_id"]][f"{row['rater']}:{row['criterion']}"] = row["label"]
    columns = {f"{r}:{c}": f"{r}:{c}" for r in (*study.PEOPLE, *study.JUDGES) for c in study.CRITERIA}
    found = analyse(analysis, list(wide.values()), "clusters", column=columns, human=study.PEOPLE)
    assert_same(found, analyse(analysis, rows, "clusters"))


@pytest.fixture(scope="module")
def run_and_export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    items = [
        item | {"text": item["text"] + "".join(f"[truth {c}={study.truth(item, c)}]" for c in study.CRITERIA)}
        for item in study.items(80)
    ]
    ids = {item["item_id"] for item in items}
    people = [
        row
        for person in study.PEOPLE
        for row in study.labels(person, 0.9)
        if row["item_id"] in ids and int(row["item_id"][1:]) < 60
    ]
    judges = {name: SimJudge(accuracy, trial_noise=0.5) for name, accuracy in study.JUDGES.items()}
    with serve(SimConfig(judges=judges, latency=0, refused_share=0.03)) as simulator:
        own = study.spec("weighted strata")
        run = own | {
            "items": own["items"] | {"path": str(study.written(folder / "items.jsonl", items))},
            "humans": own["humans"] | {"path": str(study.written(folder / "people.jsonl", people))},
            "rubric": {"prompt": "{{ text }}", "trials": 2},
            "providers": {"sim": {"base_url": simulator.base_url}},
            "judges": {name: {"provider": "sim", "model": name} for name in ("keen", "fair")}
            | {"loose": {"provider": "sim", "model": "loose", "fallback": "spare", "overlap": 0.3}}
            | {"cheap": {"provider": "sim", "model": "loose", "confidence": "stated"}}
            | {"dear": {"provider": "sim", "model": "keen", "confidence": "stated"}}
            | {"spare": {"provider": "sim", "model": "spare"}},
            "panels": {
                "jury": {"judges": ["keen", "loose"]},
                "ladder": {"judges": ["cheap", "dear"], "min_confidence": [0.7, 0.7]},
            },
        }
        judgemeter.run(run, folder / "run")
    judgemeter.export(folder / "run", folder / "export.csv")
    return folder, run | {"humans": own["humans"]}


@every_analysis
def test_a_run_against_its_export(run_and_export, analysis):
    folder, spec = run_and_export
    from_run, from_file = (ANALYSES[analysis](folder / name, spec=spec) for name in ("run", "export.csv"))
    assert_same(figures(from_file), figures(from_run))


def test_an_export_marks_its_panels_without_the_spec(run_and_export):
    folder, spec = run_and_export
    from_run, from_file = (
        judgemeter.report(folder / name, spec=spec | {"panels": {}}, resamples=200).to_dict()
        for name in ("run", "export.csv")
    )
    roles = {name: rater.get("role") for name, rater in from_file["criteria"]["verdict"]["raters"].items()}
    assert (roles["jury"], roles["ladder"], roles["dear"]) == ("panel", "panel", "hard_items")
    assert_same(figures(from_file), figures(from_run))


@pytest.mark.parametrize("analysis", [name for name in ANALYSES if "export" not in name])
def test_a_further_judge_changes_no_figure_of_the_others(analyse, expected, analysis):
    """Figures of all the judges together must change. An export of items is nothing but such a figure."""
    together = {
        "combined",
        "consensus",
        "llm",
        "dawid_skene",
        "among_judges",
        "agrees_with_judges",
        "findings",
    }
    own = {
        path: value
        for path, value in expected(analysis, "clusters").items()
        if together.isdisjoint(path) and not any(isinstance(key, tuple) and "judges" in key for key in path)
    }
    # Holm's correction counts every comparison in a result.
    own = {path: value for path, value in own.items() if (path[0], path[-1]) != ("comparisons", "p_value")}
    found = analyse(analysis, [*study.labels("extra"), *study.long_rows()], "clusters")
    assert_same({path: found.get(path) for path in own}, own)


def test_the_order_of_raters_changes_no_value(analyse):
    """Intervals are left out: the draws follow the confusion table, which is then transposed."""

    def values(rows):
        found = analyse("averaged report", rows, "clusters")
        return {
            tuple(frozenset(key) if isinstance(key, tuple) else key for key in path): value
            for path, value in found.items()
            if path[-1] in ("value", "n")
        }

    assert_same(values(study.long_rows()[::-1]), values(study.long_rows()))
