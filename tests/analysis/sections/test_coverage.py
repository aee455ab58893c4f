"""Agreement against the share of items kept."""

import csv
import gzip

import pytest

import judgemeter
from tests.analysis.labels import part, rows


def steps(source):
    coverage = part(source).coverage["j"]
    found = [(s.min_confidence, s.share, s.agreement.value, s.agreement.n) for s in coverage.steps]
    return coverage.against, found


def judged(confidences):
    return rows("j", "aaaaa", fields={"confidence": confidences})


@pytest.mark.parametrize(("other", "against"), [("h", "people"), ("k", "judges")])
def test_equal_confidences_are_kept_together_and_missing_ones_come_last(other, against):
    source = judged([0.9, 0.9, 0.6, 0.6, None]) + rows(other, ["a", None, "b", "a", "b"], confidence=None)
    expected = [(0.9, 0.4, 1, 1), (0.6, 0.8, pytest.approx(2 / 3), 3), (None, 1, 0.5, 4)]
    assert steps(source) == (against, expected)


def test_words_and_percentages_keep_their_bands_alone():
    found = part(judged([90, 90, 60, 60, 10]) + rows("h", "aabab", confidence=None))
    assert found.coverage is None
    assert [band.confidence for band in found.confidence["j"]] == ["10", "60", "90"]


def test_real_probabilities(shared_data, tmp_path):
    with gzip.open(shared_data / "llm-rubric" / "probabilities.csv.gz", "rt") as file:
        given = [row for row in csv.DictReader(file) if row["criterion"] == "Q0"]
    sure, labels = zip(*(max((float(row[f"p{n}"]), n) for n in range(1, 5)) for row in given), strict=True)
    people = [int(float(row["human"])) for row in given]
    source = rows("j", labels, fields={"confidence": sure}) + rows("h", people, confidence=None)
    found = steps(source)[1]
    assert [share for _, share, _, _ in found] == pytest.approx([n / 10 for n in range(1, 11)], abs=0.01)
    for least, _, agreement, n in found:
        hits = [a == b for a, b, own in zip(labels, people, sure, strict=True) if own >= least]
        assert (agreement, n) == (pytest.approx(sum(hits) / len(hits)), len(hits))
    judgemeter.report(source, html=tmp_path / "page.html")
    assert "share of items kept, surest first" in (tmp_path / "page.html").read_text(encoding="utf-8")
