"""The names that users type: options, spec keys, functions and the fields of results."""

import dataclasses
import inspect
import json
import runpy
import sys
import typing

import pytest
import typer

import judgemeter
import judgemeter_stats
from tests.released.golden import REQUIRED, UNPACKED, check

VERBS = (
    "bench",
    "choose",
    "compare",
    "export",
    "gate",
    "init",
    "label",
    "plan",
    "rank",
    "report",
    "run",
    "sample",
)


def must_be_given(entries):
    return sorted(name for name, required in entries if required)


def option(parameter):
    return {
        "flag": getattr(parameter, "is_flag", False),
        "default": REQUIRED if parameter.required else plain(parameter.default),
        "repeats": parameter.multiple or parameter.nargs == -1,
    }


def plain(default):
    if default in ((), []):
        return None
    return default if isinstance(default, bool | int | float | None) else str(default)


def command(found):
    arguments = [p for p in found.params if p.param_type_name == "argument"]
    options = [p for p in found.params if p.param_type_name == "option" and "completion" not in p.name]
    return {
        "arguments": {place + 1: option(p) for place, p in enumerate(arguments)},
        "required": must_be_given(
            [(f"argument {place + 1}", p.required) for place, p in enumerate(arguments)]
            + [(max(p.opts, key=len), p.required) for p in options]
        ),
        "options": {
            name: option(p) | ({} if name == max(p.opts, key=len) else {"of": max(p.opts, key=len)})
            for p in options
            for name in [*p.opts, *p.secondary_opts]
        },
    }


def test_every_command_keeps_its_arguments_and_options(monkeypatch):
    # Catching the app as `python -m judgemeter` starts it needs no internal module's name.
    apps = []
    monkeypatch.setattr(typer.Typer, "__call__", lambda app, *args, **keywords: apps.append(app))
    monkeypatch.setattr(sys, "argv", ["judgemeter", "--help"])
    runpy.run_module("judgemeter", run_name="__main__")
    root = typer.main.get_command(apps[0])
    commands = {name: root.get_command(None, name) for name in root.list_commands(None)}
    check("options", {name: command(found) for name, found in {"judgemeter": root, **commands}.items()})


def spec_keys(node, definitions, path):
    """Each key's path with its default, and the types and values that it takes."""
    entry = {"takes": {}} | ({"default": node["default"]} if "default" in node else {})
    below = {}
    for form in node.get("anyOf", [node]):
        form = definitions[form["$ref"].rpartition("/")[2]] if "$ref" in form else form
        values = form.get("enum", [form["const"]] if "const" in form else [])
        entry["takes"] |= {f"={value}": True for value in values} or {form.get("type", "any"): True}
        if "properties" in form:
            entry.pop("default", None)
            entry["required"] = sorted(form.get("required", []))
        inner = {f"{path}.{key}".lstrip("."): value for key, value in form.get("properties", {}).items()}
        for keyword, suffix in (("additionalProperties", ".NAME"), ("items", "[]")):
            if isinstance(form.get(keyword), dict) and form[keyword]:
                inner[path + suffix] = form[keyword]
        for name, value in inner.items():
            below |= spec_keys(value, definitions, name)
    return {path or "(top)": entry} | below


def test_the_spec_keeps_its_keys(tmp_path):
    (tmp_path / "items.jsonl").write_text('{"id": 1, "answer": "Yes."}\n')
    judgemeter.init(tmp_path)
    (file,) = tmp_path.rglob("*schema*.json")
    schema = json.loads(file.read_text(encoding="utf-8"))
    check("spec-keys", spec_keys(schema, schema["$defs"], ""))


def shown(default):
    simple = isinstance(default, bool | int | float | str | tuple | None)
    return repr(default) if simple else str(default) if hasattr(default, "__fspath__") else "<object>"


def unpacked(function, annotation):
    """The keywords of `**options: Unpack[Options]`."""
    if isinstance(annotation, str):
        annotation = eval(annotation, inspect.unwrap(function).__globals__)
    return [name for options in typing.get_args(annotation) for name in options.__annotations__]


def signature(function):
    """A parameter as its default, after its position unless it is a keyword only."""
    parameters, required = {}, []
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.kind is p.VAR_POSITIONAL:
            parameters["*"] = place
        elif p.kind is p.VAR_KEYWORD:
            parameters |= dict.fromkeys(unpacked(function, p.annotation), UNPACKED)
        elif p.name != "self":
            default = REQUIRED if p.default is p.empty else shown(p.default)
            parameters[p.name] = default if p.kind is p.KEYWORD_ONLY else [place, default]
            required.append((p.name, p.default is p.empty))
    described = {"parameters": parameters, "required": must_be_given(required)}
    return described | ({"async": True} if inspect.iscoroutinefunction(function) else {})


def members(cls):
    """A class's public fields, properties and methods."""
    found = {}
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_") and name != "_repr_html_":
            continue
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            found[name] = signature(getattr(cls, name))
        elif not any(hasattr(base, name) for base in (Exception, tuple, dict) if issubclass(cls, base)):
            found[name] = "attribute"
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return found | {name: "attribute" for name in fields if not name.startswith("_")}


def exported(value):
    if typing.get_origin(value) is typing.Literal:
        return dict.fromkeys(typing.get_args(value), "value")
    if typing.is_typeddict(value):
        return dict.fromkeys(value.__annotations__, "keyword")
    if not inspect.isclass(value):
        return signature(value)
    if issubclass(value, Exception):
        bases = [base.__name__ for base in value.__mro__ if base.__module__ == "builtins"]
        return members(value) | dict.fromkeys(bases, "base")
    return members(value) | {"()": signature(value)}


@pytest.mark.parametrize("package", [judgemeter, judgemeter_stats], ids=lambda package: package.__name__)
def test_exported_names_keep_their_signatures(package):
    check(f"python-{package.__name__}", {n: exported(getattr(package, n)) for n in sorted(package.__all__)})


def result_types(hint, path, within=()):
    """The dataclasses under a type hint, by the path that reaches them: their own names are not public."""
    if hint in within or getattr(hint, "__module__", "").startswith("judgemeter_stats"):
        return
    if dataclasses.is_dataclass(hint):
        yield path, members(hint) | {"frozen": hint.__dataclass_params__.frozen}
        for name, inner in typing.get_type_hints(hint).items():
            if not name.startswith("_"):
                yield from result_types(inner, f"{path}.{name}", (*within, hint))
    for inner in typing.get_args(hint):
        yield from result_types(inner, path, within)


def test_results_keep_their_fields_and_methods():
    found = {}
    for verb in VERBS:
        function = inspect.unwrap(getattr(judgemeter, verb))
        returned = function.__annotations__["return"]
        if isinstance(returned, str):
            returned = typing.get_type_hints(function)["return"]
        found |= result_types(returned, verb)
    check("python-results", found)
