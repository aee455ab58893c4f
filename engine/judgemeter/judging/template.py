"""A rubric's Jinja2 templates. A field's text is inserted as it is, and never read as a template itself."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import Any

import jinja2
from jinja2 import meta, nodes

from judgemeter.errors import InputError, SpecError, did_you_mean, excerpt
from judgemeter.judging.outline import with_placeholders
from judgemeter.judging.rich.images import Image, ImageFinder, image_sources
from judgemeter.judging.rich.transcript import transcript_text
from judgemeter.judging.rich.turns import read_turns
from judgemeter.judging.template_fields import FieldPath, KeysBeforeMethods, field_paths
from judgemeter.judging.user_code import describe
from judgemeter.spec.load import prompt_template
from judgemeter.spec.model import Spec
from judgemeter.spec.rubric import Rubric

# Stands on both sides of an image's address in rendered text. No item can hold it, since it is random.
_IMAGE_MARK = f"\ufdd0{secrets.randbits(128):039}"


class _NullFieldError(Exception):
    pass


def _as_json(value: Any, indent: int | None = None) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, naming the field
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)


def _as_text(value: Any) -> Any:
    """Refuse a null and write lists as JSON. Jinja2 would print the word None, and Python's syntax."""
    if type(value) is str or isinstance(value, jinja2.Undefined):
        return value
    if value is None or value != value or callable(value):
        raise _NullFieldError
    return _as_json(value) if isinstance(value, dict | list) else value


def _transcript(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, naming the field
    return transcript_text(read_turns(list(value) if isinstance(value, Iterator) else value))


def _image(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, naming the field
    sources = image_sources(list(value) if isinstance(value, Iterator) else value)
    return "".join(f"{_IMAGE_MARK}{json.dumps(source)}{_IMAGE_MARK}" for source in sources)


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=_as_text, autoescape=False)
# Jinja2's own tojson escapes for HTML and sorts keys.
_ENVIRONMENT.filters["tojson"] = _as_json
_ENVIRONMENT.filters["transcript"] = _transcript
_ENVIRONMENT.filters["image"] = _image


def _is_image_filter(node: nodes.Filter) -> bool:
    first = node.args[0] if node.name == "map" and node.args else None
    return node.name == "image" or (isinstance(first, nodes.Const) and first.value == "image")


def _plain_pieces(tree: nodes.Template, constants: Mapping[str, Any]) -> list[tuple[bool, str]] | None:
    """For a template of only text and `{{ name }}`: whether each piece is a field, and its name or text."""
    pieces = []
    for output in tree.body:
        if not isinstance(output, nodes.Output):
            return None
        for node in output.nodes:
            if isinstance(node, nodes.TemplateData):
                pieces.append((False, node.data))
            elif isinstance(node, nodes.Name) and node.name not in ("self", "item", *constants):
                pieces.append((True, node.name))
            else:
                return None
    return pieces


class Template:
    """`variables` are the names that it takes from outside, and `fields` the paths of the fields it reads."""

    def __init__(self, source: str, place: str, constants: Mapping[str, Any]) -> None:
        try:
            # Jinja2 rewrites the tree that it searches, so the fields are read from a second one.
            self.variables = meta.find_undeclared_variables(_ENVIRONMENT.parse(source))
            tree = _ENVIRONMENT.parse(source)
            self.fields = list(field_paths(tree, self.variables | _ENVIRONMENT.globals.keys()))
            self.shows_images = any(map(_is_image_filter, tree.find_all(nodes.Filter)))
            tree = KeysBeforeMethods(tree).visit(tree).set_environment(_ENVIRONMENT)
            self._template = _ENVIRONMENT.from_string(tree)
        except jinja2.TemplateSyntaxError as error:
            raise SpecError(
                f"{place}, line {error.lineno} of the template: {error.message}. "
                "Put literal braces between {% raw %} and {% endraw %}."
            ) from None
        self._source, self._place = source, place
        self._constants = {**_ENVIRONMENT.globals, **constants}
        self._fixed = None if "{" in source else self._template.render()
        self._plain = _plain_pieces(tree, self._constants)

    def render(self, item: dict[str, Any]) -> str:
        """Raises InputError if the item lacks what the template needs. The caller adds the item's place."""
        if self._fixed is not None:
            return self._fixed
        if self._plain:
            # Where every field is plain text, joining takes a fraction of Jinja's time.
            pieces: list[Any] = [item.get(text) if is_field else text for is_field, text in self._plain]
            if set(map(type, pieces)) == {str}:
                return "".join(pieces)
        # Template.render copies its variables three times, which would double the cost.
        context = self._template.new_context({**self._constants, "item": item, **item}, shared=True)
        try:
            return "".join(self._template.root_render_func(context))
        except (jinja2.UndefinedError, _NullFieldError) as error:
            raise InputError(self._missing(item, error)) from None
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{self._place} fails on this item ({describe(error)}). Correct the template or the item."
            ) from None

    def pieces(self, item: dict[str, Any], finder: ImageFinder) -> list[str | Image]:
        """`render`, for a template that shows images. Blank text is left out, since Anthropic refuses it."""
        split = self.render(item).split(_IMAGE_MARK)
        try:
            sources = [json.loads(text) for text in split[1::2]]
        except ValueError:
            sources = [None]
        if not len(split) % 2 or None in sources or any(_IMAGE_MARK[:7] in text for text in split):
            raise InputError(f"{self._place} changes what `image` gives. Make `image` the last filter.")
        pieces = (finder.find(sources[at // 2]) if at % 2 else text for at, text in enumerate(split))
        return [piece for piece in pieces if isinstance(piece, Image) or piece.strip()] or [split[0]]

    def outline(self, item: dict[str, Any] | None = None) -> str:
        """The template's text for people to read, with each value shown as its name in brackets.

        With an item that fits the template, only the branches which that item takes are shown.
        """
        if item is not None:
            with suppress(Exception):
                lines = self._outline.render({**self._constants, "item": item, **item}).strip().split("\n")
                # A loop over the item's values repeats one line of placeholders.
                return "\n".join(line for line, _ in groupby(lines))
        source = self._source
        # Both branches of a condition are shown, so the white space between them must stay.
        for mark in ("{%-", "-%}", "{{-", "-}}", "{#-", "-#}"):
            source = source.replace(mark, mark.strip("-"))
        shown, tokens = [], list[tuple[str, str]]()
        for _, kind, text in _ENVIRONMENT.lex(source):
            if kind == "data":
                shown.append(text)
            elif kind == "variable_end":
                shown.append(self._placeholder(tokens))
            tokens = [] if kind.endswith("_begin") else [*tokens, (kind, text)]
        return "".join(shown).strip()

    @cached_property
    def printed_fields(self) -> list[FieldPath]:
        """`fields`, without those that only decide a condition."""
        tree = _ENVIRONMENT.parse(self._source)
        for node in list(tree.find_all((nodes.If, nodes.CondExpr, nodes.For))):
            assert isinstance(node, nodes.If | nodes.CondExpr | nodes.For)
            node.test = nodes.Const(True)
        return list(field_paths(tree, self.variables | _ENVIRONMENT.globals.keys()))

    @cached_property
    def _outline(self) -> jinja2.Template:
        from_item = self.variables - self._constants.keys()
        tree = with_placeholders(_ENVIRONMENT.parse(self._source), from_item)
        return _ENVIRONMENT.from_string(KeysBeforeMethods(tree).visit(tree).set_environment(_ENVIRONMENT))

    def _placeholder(self, tokens: list[tuple[str, str]]) -> str:
        keys = [text[1:-1] for kind, text in tokens if kind == "string" and text[1:-1]]
        name = "".join(text for _, text in tokens).replace("|", " ").split()[0]
        if keys and ("name", "item") in tokens:
            name = ".".join(keys)
        table, _, key = name.partition(".")
        return str((table == "policy" and self._constants.get(table, {}).get(key)) or f"[{name}]")

    def _missing(self, item: dict[str, Any], error: Exception) -> str:
        names = sorted(self.variables - {"item", *self._constants})
        absent = [name for name in names if name not in item and f"'{name}'" in str(error)]
        if absent:
            hint = did_you_mean(absent[0], item) or f" It has: {excerpt(', '.join(item), 200)}."
            return f'the item has no field "{absent[0]}", which {self._place} uses.{hint}'
        null = [name for name in names if name in item and (item[name] is None or item[name] != item[name])]
        if null and isinstance(error, _NullFieldError):
            remedy = f'Give it a value, or write {{{{ {null[0]} or "" }}}} if it may be empty.'
            return f'the field "{null[0]}", which {self._place} uses, is null. {remedy}'
        return f"{self._place} uses a value that this item lacks ({str(error) or 'it is null'}). Add it."


def rubric_templates(spec: Spec, rubric: Rubric) -> tuple[Template | None, Template | None]:
    """The templates of the system message and of the prompt, where the rubric has them."""
    constants = {"policy": spec.policy.model_dump()} if spec.policy else {}
    prompt = prompt_template(spec, rubric)
    return (
        Template(rubric.system, "rubric.system", constants) if rubric.system else None,
        None if prompt is None else Template(prompt, rubric.prompt_file or "rubric.prompt", constants),
    )
