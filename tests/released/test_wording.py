"""The first release put a description only in the schema. Its runs and records go on that way."""

import json
from pathlib import Path

import pytest

import judgemeter
from judgemeter.judging.replies.schema import format_instruction
from judgemeter.spec.load import load_spec
from judgemeter.spec.resolved import ResolvedJudge

DESCRIPTION = "Fail if the answer breaks the policy."


def codes(result):
    return {warning.code for warning in result.warnings}


def shown(out):
    return DESCRIPTION in str(judgemeter.plan("spec.toml", out=out, limit=125).first_prompt)


def edit(old, new):
    spec = Path("spec.toml")
    spec.write_text(spec.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("manifest_lost", [False, True])
def test_a_released_run_keeps_its_wording_without_a_record(manifest_lost, project, simulator):
    project("audit")
    Path("calibration.json").unlink()
    simulator.serve()
    if manifest_lost:
        Path("run/manifest.json").write_text("{")
        Path("run/locks").mkdir(exist_ok=True)
    for _ in range(2):
        result = judgemeter.run("spec.toml", "run")
        assert result.sent == 0 and "old_wording" in codes(result)
    assert shown("new")
    assert "old_wording" not in codes(judgemeter.run("spec.toml", "new", limit=2))
    Path("new/manifest.json").unlink()
    assert judgemeter.run("spec.toml", "new", limit=2).sent == 0


def test_a_new_run_follows_a_released_record_until_the_spec_moves_on(project, simulator):
    project("audit")
    simulator.serve()
    assert not shown("old")
    assert "old_wording" in codes(judgemeter.run("spec.toml", "old", limit=5))
    assert "old_wording" in codes(judgemeter.bench("spec.toml", sample=2))
    assert "record_stale" not in codes(judgemeter.report("old", resamples=100))
    edit("[rubric]", "[rubric]\nwording = 2")
    assert shown("new")
    assert "old_wording" not in codes(judgemeter.run("spec.toml", "new"))
    assert "record_stale" in codes(judgemeter.report("new", resamples=100))
    assert "wording (version 1, now 2)" in str(judgemeter.compare("run", "new", resamples=100).to_dict())
    Path("calibration.json").unlink()
    assert judgemeter.run("spec.toml", "new").sent == 0
    judgemeter.gate("spec.toml", "new", record="calibration.json")
    assert json.loads(Path("calibration.json").read_bytes())["judges"]["careful"]["wording"] == 2
    edit("wording = 2", "")
    assert shown("later")


@pytest.mark.parametrize(
    ("provider", "told"),
    [
        *[({"preset": name}, False) for name in ("openai", "responses", "gemini")],
        ({"preset": "azure", "base_url": "https://mine.openai.azure.com"}, False),
        *[({"preset": name}, True) for name in ("anthropic", "openrouter", "groq", "mistral", "ollama")],
        ({"preset": "openai", "base_url": "http://127.0.0.1:8080/v1"}, True),
    ],
)
def test_a_description_is_in_the_messages_unless_the_host_shows_the_schema(provider, told):
    spec = {
        "criteria": {"verdict": {"labels": ["a", "b"], "description": DESCRIPTION}},
        "providers": {"p": provider},
        "judges": {"j": {"provider": "p", "model": "m"}},
    }
    assert (DESCRIPTION in (format_instruction(ResolvedJudge(load_spec(spec), "j")) or "")) == told
