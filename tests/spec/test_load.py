from pathlib import Path

import pytest

from judgemeter import JudgemeterError, load_spec

CONFIGS = Path(__file__).parents[2] / "configs"
SECRET = "sk-live-0123456789"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rubric]\npromt = 'x'", r'rubric: unknown key "promt". Did you mean "prompt"\?'),
        ("[judge.a]", r'unknown key "judge". Did you mean "judges"\?'),
        ("[rubric]\ntrials = '3'", "rubric.trials: this must be a valid integer"),
        ("[rubric]\nversion = 4", "rubric.version: this must be text"),
        ("[rubric]\nprompt = 'a'\nprompt_file = 'b'", "both set"),
        ("[criteria.v]\nlabels = [7, 7.0]", "read alike"),
        (
            "[criteria.v]\nlabels = ['pass', 'fail']\nflag = ['fial']",
            'criteria.v: flag names "fial".*Did you mean "fail"',
        ),
        ("[criteria.v]\nlabels = ['a', 'b']\npattern = 'a|b'", "pattern has no group"),
        ("[rubric]\npair = ['x', 'y']\n[criteria.v]\nlabels = ['a', 'b']", "needs a criterion with swap"),
        ("[judges.a]\nprovider = 'opnai'\nmodel = 'm'", 'Did you mean "openai"'),
        ("[judges.a]\nfunction = 'a:b'", "needs a version"),
        ("[providers.p]\nrpm = 0\nbase_url = 'http://h/v1'", "providers.p.rpm: this must be greater than 0"),
        ("[providers.p]\nbase_url = 'localhost:80'", "not an address"),
        (f"[providers.p]\napi_key = '{SECRET}'", "Keys never go in a spec"),
        (f"[providers.openai]\nkey_env = '{SECRET}'", "not the key itself"),
        (f"[providers.p]\nbase_url = 'https://h/v1?key={SECRET}'", "Use key_env"),
        (
            "[[gates]]\nmetric = 'kappa'\nmin = 0.5\n[[gates]]\nmetric = 'kappa'",
            r"gates\[2\]: a gate needs min or max",
        ),
        ("[policy]\nid = 'P'", "policy.register: this key is missing"),
        ("name = ", "not valid TOML.*line 1|end of document"),
    ],
)
def test_a_wrong_spec_names_the_place_and_the_remedy(text, message, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(JudgemeterError, match=message) as caught:
        load_spec(tmp_path / "s.toml")
    assert "s.toml" in str(caught.value)
    assert SECRET not in str(caught.value)


def test_a_name_and_a_model_are_enough():
    provider = load_spec({"judges": {"j": {"provider": "groq", "model": "m"}}}).providers["groq"]
    assert (provider.base_url, provider.key_env) == ("https://api.groq.com/openai/v1", "GROQ_API_KEY")


def test_a_preset_s_key_goes_to_no_other_address():
    assert (
        load_spec({"providers": {"openai": {"base_url": "http://127.0.0.1/v1"}}}).providers["openai"].key_env
        is None
    )


@pytest.mark.parametrize(
    ("criterion", "weights", "values"),
    [
        ({"labels": [1, 2, 10]}, "quadratic", (1, 2, 10)),
        ({"labels": [1, 2], "ordered": False}, "none", (1, 2)),
        ({"labels": ["yes", "no"]}, "none", (0, 1)),
        ({"labels": ["poor", "fair", "good"], "ordered": True, "weights": "linear"}, "linear", (0, 1, 2)),
    ],
)
def test_numbers_are_ordered_and_words_are_not_unless_declared(criterion, weights, values):
    scale = load_spec({"criteria": {"c": criterion}}).scales["c"]
    assert (scale.weights, scale.values) == (weights, values)


@pytest.mark.parametrize("name", ["local.toml", "hosted.toml"])
def test_the_commented_specs_can_be_planned(name):
    from judgemeter import plan

    planned = plan(CONFIGS / name)
    assert planned.calls == planned.items * len(planned.judges) > 0


@pytest.mark.parametrize("swap", [["A", "B"], {"A": "B"}, [["A"]], True])
def test_a_swap_of_the_wrong_form_is_shown_both_right_ones(swap):
    with pytest.raises(JudgemeterError, match=r'criteria.best.swap: .*\[\["A", "B"\]\], or "mirror"'):
        load_spec({"criteria": {"best": {"labels": ["A", "B"], "swap": swap}}})
