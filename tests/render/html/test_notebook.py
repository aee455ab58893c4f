import pickle
import re

import pytest

import judgemeter
from judgemeter.results.init import Starter
from tests.render.html.made_up import SCORES, Parsed, plots, scores

SPEC = {
    "rubric": {"prompt": "Grade {{ text }}"},
    "criteria": {"label": {"labels": [1, 2, 3, 4]}},
    "judges": {"own": {"function": f"{Parsed.__module__}:always_three", "version": "1"}},
    "gates": [{"metric": "kappa", "judge": "careful", "min": 0.5}],
}
ITEMS = [{"item_id": i, "text": "An answer."} for i in range(5)]
VERBS = {
    "report": (lambda _: judgemeter.report(scores(), **SCORES), "Kappa with people"),
    "compare": (lambda _: judgemeter.compare(scores(), scores(), resamples=200), "0 of 90 verdicts changed"),
    "gate": (lambda _: judgemeter.gate(SPEC, scores()), "at least 0.5"),
    "plan": (lambda _: judgemeter.plan(SPEC, items=ITEMS), "5 calls on 5 items"),
    "run": (lambda out: judgemeter.run(SPEC, out / "run", items=ITEMS), "Finished"),
    "bench": (lambda _: judgemeter.bench(SPEC, items=ITEMS), "each judge alone on 5 of 5 items"),
}


@pytest.mark.parametrize("verb", VERBS)
def test_a_result_shows_in_a_notebook_as_a_page_and_as_one_line(verb, tmp_path):
    make, words = VERBS[verb]
    result = pickle.loads(pickle.dumps(make(tmp_path)))
    shown = Parsed(result._repr_html_())
    assert words in shown.text
    assert not {"script", "html", "head", "body", "link", "meta"} & set(dict(shown.tags))
    assert shown.values("id") == []
    assert words in Parsed(result.to_html()).text
    assert re.fullmatch(rf"{type(result).__name__}\(.{{10,300}}\)", repr(result))


def test_every_rule_of_style_holds_only_inside_the_output():
    shown = judgemeter.report(scores(), brief=True, **SCORES)._repr_html_()
    (style,) = re.findall(r"<style>(.*?)</style>", shown, re.DOTALL)
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/|\([^()]*\)", "", style, flags=re.DOTALL))
    selectors = [part.strip() for rule in rules if "@media" not in rule for part in rule.split(",")]
    assert len(selectors) > 50
    assert all(selector.startswith(".judgemeter") for selector in selectors)
    assert plots(shown)


def test_a_result_without_a_page_of_its_own_falls_back_to_text():
    starter = Starter(spec="<a>.toml", items="items.csv", item_count=3, fields=(), written=())
    assert starter._repr_html_() is None
    assert "<a>.toml" in Parsed(starter.to_html()).text
