import json
import tomllib

import anyio
import jsonschema
import pytest

import judgemeter
from judgemeter.errors import InputError
from judgemeter.judging.prompt import Prompter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from judgemeter.spec.schema import SHIPPED, schema_text
from tests.tables.saved import load, save


def test_the_shipped_schema_is_the_models():
    assert SHIPPED.read_text("utf-8") == schema_text(), "run: python -m judgemeter.spec.schema"


def test_an_empty_folder_gets_a_spec_that_runs_and_fits_the_schema(cli, tmp_path):
    assert "judgemeter plan" in cli("init", "new").stdout
    path = tmp_path / "new" / "spec.toml"
    text = path.read_text("utf-8")
    schema = path.parent / text.splitlines()[0].removeprefix("#:schema ")
    jsonschema.validate(tomllib.loads(text), json.loads(schema.read_text("utf-8")))
    with serve(SimConfig()) as sim:
        path.write_text(text.replace("http://127.0.0.1:8765/v1", sim.base_url), "utf-8")
        judgemeter.run(path, out=tmp_path / "run")
    assert load(tmp_path / "run").labels["outcome"].to_pylist() == ["ok"] * 4


def test_the_prompt_shows_text_under_any_name_and_no_labels(tmp_path):
    odd = 'a \\ """ {{ b }}'
    rows = [
        {"case_id": i, odd: f"first text {i} here", "if": f"second text {i} here", "topic": "ab"[i % 2]}
        | {"human_label": f"a telling label {i}", "doc": {"answer": f"third {i}"} if i else None}
        for i in range(6)
    ]
    save(tmp_path, "data.json", json.dumps(rows))
    spec = judgemeter.load_spec(judgemeter.init(tmp_path).spec)
    first, second = (anyio.run(Prompter(spec, spec.rubric).prompt, row)[-1][1] for row in rows[:2])
    assert second == "A b:\nfirst text 1 here\n\nIf:\nsecond text 1 here\n\nDoc answer:\nthird 1"
    assert first.endswith("Doc answer:\n")
    assert (spec.items.path, spec.items.id) == ("data.json", "case_id")


@pytest.mark.parametrize(
    ("provider", "url"), [("llama.cpp", "http://127.0.0.1:8080/v1"), ("http://127.0.0.1:9/v1",) * 2]
)
def test_a_provider_and_a_table_in_memory(tmp_path, provider, url):
    starter = judgemeter.init(tmp_path, items=[{"text": "a"}], provider=provider, model="m")
    assert judgemeter.load_spec(starter.spec).provider_of("primary").base_url == url
    assert (tmp_path / "items.jsonl").read_text() == '{"text":"a"}\n'


def test_nothing_is_replaced_and_nothing_is_guessed(tmp_path):
    for name in ("a.csv", "b.csv", "spec.toml"):
        save(tmp_path, name, "text\nmine\n")
    with pytest.raises(InputError, match=r"a\.csv, b\.csv.*--items"):
        judgemeter.init(tmp_path)
    with pytest.raises(InputError, match="replaces nothing"):
        judgemeter.init(tmp_path, items=tmp_path / "a.csv")
    assert {path.read_text() for path in tmp_path.iterdir()} == {"text\nmine\n"}
