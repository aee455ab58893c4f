"""Callables that a program puts in a spec, and the hash that shows whether one has changed.

The hash covers a function's code, its defaults, the values that it takes from enclosing and global scopes,
and in turn the user's functions and classes among them. Installed libraries count by name.
"""

import dis
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

_MUTATORS = ("append", "appendleft", "add", "extend", "setdefault", "put", "put_nowait")
_NAME_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST", "LOAD_ATTR", "LOAD_METHOD")
_BOOKKEEPING = ("__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__", "_abc_impl")


class GivenCallable(NamedTuple):
    function: Callable[..., Any]
    hash: str
    # The names of the values that the hash leaves out.
    unchecked: tuple[str, ...]


def name_callables(data: dict[str, Any]) -> dict[str, GivenCallable]:
    """Replaces each callable in a spec's mapping with a name, and returns the callables by those names.

    A name holds the hash, so a changed callable is another function. A judge with a `version` keeps its
    name, and a change to it is treated like a change to a function's file.
    """
    judges = data["judges"] if isinstance(data.get("judges"), dict) else {}
    judges.update({name: {"function": judge} for name, judge in judges.items() if callable(judge)})
    tables: dict[str, Any] = {
        f"judges.{name}": judge for name, judge in judges.items() if isinstance(judge, dict)
    }
    tables |= {f"{place}.rubric": table.get("rubric") for place, table in tables.items()}
    named = {}
    tables["rubric"] = data.get("rubric")
    for place, table in tables.items():
        for key in ("function", "prompt_function", "parse_function") if isinstance(table, dict) else ():
            if not callable(function := table.get(key)):
                continue
            given, pinned = inspected(function), key == "function" and table.get("version") is not None
            mark = hashlib.sha256(ascii((place, key, pinned or given.hash)).encode()).hexdigest()[:16]
            own = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__), flags=re.ASCII)
            table[key] = f"callable_{mark}:{own or 'function'}"
            named[table[key]] = given
            if key == "function" and not pinned:
                table["version"] = "1"
    return named | _name_key_functions(data.get("providers"))


def _name_key_functions(providers: Any) -> dict[str, GivenCallable]:
    """These get no hash, since they hold credentials and change no verdict."""
    named = {}
    for number, table in enumerate(providers.values() if isinstance(providers, dict) else ()):
        if isinstance(table, dict) and callable(function := table.get("key_function")):
            table["key_function"] = f"callable_{number}:key_function"
            named[table["key_function"]] = GivenCallable(function, "", ())
    return named


def inspected(function: Callable[..., Any]) -> GivenCallable:
    # The first walk finds what the code writes to, such as a counter or a cache. The second leaves that out.
    first = _Walk(frozenset())
    first.describe(function)
    second = _Walk(frozenset(first.written))
    text = ascii(second.describe(function))
    return GivenCallable(
        function, hashlib.sha256(text.encode()).hexdigest()[:16], (*sorted(second.left_out),)
    )


class _Walk:
    def __init__(self, state: frozenset[str]) -> None:
        self._state = state
        self.written: set[str] = set()
        self.left_out: set[str] = set()
        # Objects are kept, so that no id is used twice.
        self._seen: dict[int, tuple[int, object]] = {}

    def describe(self, value: Any) -> object:
        """Plain data that is the same in every process for the same code and values."""
        if value is None or isinstance(value, str | bytes | int | float | complex | range):
            return repr(value)
        if isinstance(value, tuple):
            return [self.describe(inner) for inner in value]
        if isinstance(value, set | frozenset):
            return sorted(ascii(self.describe(inner)) for inner in value)
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        return type(value).__qualname__, self._content(value)

    def _content(self, value: Any) -> object:
        match value:
            case list():
                return self.describe(tuple(value))
            case dict():
                return self._named(value)
            case CodeType():
                parts = (value.co_code, value.co_exceptiontable, value.co_consts, value.co_names)
                return self.describe((*parts, value.co_varnames, value.co_freevars))
            case FunctionType():
                return self._function(value)
            case MethodType():
                return self.describe((value.__func__, value.__self__))
            case partial():
                return self.describe((value.func, value.args, value.keywords))
            case staticmethod() | classmethod():
                return self.describe(value.__func__)
            case property():
                return self.describe(value.fget)
            case ModuleType():
                return value.__name__
            case type() if _is_installed(value.__module__):
                return value.__module__, value.__qualname__
            case type():
                own = {k: v for k, v in vars(value).items() if k[:2] != "__" or isinstance(v, FunctionType)}
                return self.describe(value.__bases__), self._named(own)
        return self._object(value)

    def _named(self, values: Mapping[Any, Any]) -> object:
        self.left_out |= {name for name in values if name in self._state}
        return [
            (self.describe(name), self.describe(value))
            for name, value in list(values.items())
            if name not in self._state and name not in _BOOKKEEPING
        ]

    def _function(self, function: FunctionType) -> object:
        used: dict[str, Any] = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                used[name] = cell.cell_contents
        if _is_installed(function.__globals__.get("__name__", "")):
            # A library's decorator holds the user's function in its closure.
            return function.__module__, function.__qualname__, self._named(used)
        codes = list(_nested(function.__code__))
        if function.__name__ not in ("__init__", "__post_init__"):
            self.written.update(name for code in codes for name in _written(code))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        scope = function.__globals__
        used |= {s.argval: scope[s.argval] for s in steps if s.opname == "LOAD_GLOBAL" and s.argval in scope}
        used |= _module_members(list(used.values()), [name for code in codes for name in code.co_names])
        used |= {f"import {s.argval}": _source(s.argval) for s in steps if s.opname == "IMPORT_NAME"}
        own = (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        return self.describe(own), self._named(used)

    def _object(self, value: Any) -> object:
        attributes = dict(getattr(value, "__dict__", {}))
        if "__wrapped__" in attributes:
            return self.describe(attributes["__wrapped__"])
        if not _is_installed(type(value).__module__):
            slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
            attributes |= {name: getattr(value, name, None) for name in slots if name[:2] != "__"}
            return self.describe(type(value)), self._named(attributes)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        # A library's object may wrap the user's function, of which a pickle holds only the name.
        wrapped = self._named({k: v for k, v in attributes.items() if isinstance(v, FunctionType)})
        try:
            return wrapped, hashlib.sha256(pickle.dumps(value, 5)).hexdigest()
        except Exception:  # A client or a lock, whose own code may raise anything.
            self.left_out.add(f"a {type(value).__name__}")
            return wrapped, sorted(
                (k, v) for k, v in attributes.items() if k[0] != "_" and isinstance(v, str)
            )


def _module_members(values: list[Any], names: list[str]) -> dict[str, Any]:
    """What the user's modules among `values`, and their submodules, have under these names."""
    members: dict[str, Any] = {}
    while values:
        if isinstance(module := values.pop(), ModuleType) and not _is_installed(module.__name__):
            own = {f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)}
            values += [value for name, value in own.items() if name not in members]
            members |= own
    return members


def _source(module: str) -> list[bytes]:
    """The file of a module of the user's that a function imports only when it is called."""
    top, *rest = module.split(".")
    with suppress(ImportError, ValueError, OSError):
        if top not in sys.stdlib_module_names and (found := find_spec(top)) and found.origin:
            file = Path(found.origin).parent.joinpath(*rest) if rest else Path(found.origin)
            files = [] if _in_library(found.origin) else [file.with_suffix(".py"), file / "__init__.py"]
            return [one.read_bytes() for one in files if one.is_file()]
    return []


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _nested(inner)


def _written(code: CodeType) -> Iterator[str]:
    """The variables, attributes and keys that the code assigns to or adds to, apart from its local ones."""
    steps = list(dis.get_instructions(code))
    for at, step in enumerate(steps):
        if step.opname == "STORE_GLOBAL" or (
            step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        ):
            yield step.argval
        adds = step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _MUTATORS
        if not (adds or step.opname in ("STORE_SUBSCR", "STORE_ATTR")):
            continue
        # The steps that spell the target, such as `self.counts["calls"]`, lie within its place in the source.
        target = [one for one in steps[:at] if _within(one, step)]
        if not target or (target[0].opname.startswith("LOAD_FAST") and target[0].argval != "self"):
            continue
        chain = [
            one.argval for one in target if one.opname in _NAME_LOADS and _span(one)[0] == _span(step)[0]
        ]
        keys = [one.argval for one in target if one.opname == "LOAD_CONST" and isinstance(one.argval, str)]
        keyed = any(one.opname in _NAME_LOADS and _span(one)[0] != _span(step)[0] for one in target)
        yield from [step.argval] if step.opname == "STORE_ATTR" else (chain if keyed else keys or chain)[-1:]


def _span(step: dis.Instruction) -> tuple[tuple[int, int], tuple[int, int]]:
    line, last_line, column, last_column = (number or 0 for number in step.positions or (0, 0, 0, 0))
    return (line, column), (last_line, last_column)


def _within(inner: dis.Instruction, outer: dis.Instruction) -> bool:
    (start, end), (outer_start, outer_end) = _span(inner), _span(outer)
    return inner.opname.startswith("LOAD") and outer_start <= start < end <= outer_end


def _is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module != "__main__" and (_in_library(file) or module.partition(".")[0] in sys.stdlib_module_names)


def _in_library(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
