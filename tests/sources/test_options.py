"""A source option is written once, and appears in every verb and command that reads sources."""

import inspect
import subprocess
import sys

import pytest
import typer

import judgemeter
from judgemeter.cli.main import build_app
from judgemeter.sources.options import FileOptions, options_in

VERBS = ("report", "compare", "gate", "export")


@pytest.mark.parametrize("verb", VERBS)
def test_shared_options_appear_with_their_help(verb):
    function = getattr(judgemeter, verb)
    shown = {p.name: p for p in typer.main.get_command(build_app()).get_command(None, verb).params}
    assert {"human", "column", "items"} <= options_in(FileOptions).keys()
    for name, option in options_in(FileOptions).items():
        assert inspect.signature(function).parameters[name].default is None
        assert f"{name}: {option.help}" in function.__doc__
        assert shown[name].help.startswith(option.help)


@pytest.mark.parametrize(
    ("verb", "keyword"), [*((verb, "humans") for verb in VERBS), ("gate", "labels"), ("compare", "stratum")]
)
def test_an_unknown_keyword_is_refused(verb, keyword):
    with pytest.raises(TypeError, match=rf"{verb}\(\) got an unexpected keyword argument '{keyword}'"):
        getattr(judgemeter, verb)("a.csv", "b.csv", **{keyword: "x"})


def test_the_options_import_nothing_slow():
    code = "import sys, judgemeter.cli.report; print({'pydantic', 'pyarrow', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
