"""A Jinja2 template over an item's fields. Field text is put in once and never read as a template."""

import json
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2 import meta

from judgemeter.errors import InputError, SpecError, did_you_mean, excerpt
from judgemeter.judging.user_code import describe


class _NullFieldError(Exception):
    pass


def _as_json(value: Any, indent: int | None = None) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, naming the field
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)


def _as_text(value: Any) -> Any:
    """Left alone, Jinja2 would show a judge the word None, or Python's spelling of a list."""
    if type(value) is str or isinstance(value, jinja2.Undefined):
        return value
    if value is None or value != value or callable(value):
        raise _NullFieldError
    return _as_json(value) if isinstance(value, dict | list) else value


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined, finalize=_as_text, autoescape=False)
# Jinja2's own tojson escapes for HTML and sorts keys.
_ENVIRONMENT.filters["tojson"] = _as_json


class Template:
    def __init__(self, source: str, place: str, constants: Mapping[str, Any]) -> None:
        try:
            self.fields = meta.find_undeclared_variables(_ENVIRONMENT.parse(source))
            self._template = _ENVIRONMENT.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise SpecError(
                f"{place}, line {error.lineno} of the template: {error.message}. "
                "Put literal braces between {% raw %} and {% endraw %}."
            ) from None
        self._place = place
        self._constants = {**_ENVIRONMENT.globals, **constants}
        self._fixed = None if "{" in source else self._template.render()

    def render(self, item: dict[str, Any]) -> str:
        """Raises InputError, without the item's place, where the item lacks what the template needs."""
        if self._fixed is not None:
            return self._fixed
        # Template.render copies its variables three times, which would double the cost.
        context = self._template.new_context({**self._constants, "item": item, **item}, shared=True)
        try:
            return "".join(self._template.root_render_func(context))
        except (jinja2.UndefinedError, _NullFieldError) as error:
            raise InputError(self._missing(item, error)) from None
        except Exception as error:
            raise InputError(f"{self._place} fails on this item ({describe(error)}). Mend either.") from None

    def _missing(self, item: dict[str, Any], error: Exception) -> str:
        names = sorted(self.fields - {"item", *self._constants})
        absent = [name for name in names if name not in item and f"'{name}'" in str(error)]
        if absent:
            hint = did_you_mean(absent[0], item) or f" It has: {excerpt(', '.join(item), 200)}."
            return f'the item has no field "{absent[0]}", which {self._place} uses.{hint}'
        null = [name for name in names if name in item and (item[name] is None or item[name] != item[name])]
        if null and isinstance(error, _NullFieldError):
            remedy = f'Fill it, or write {{{{ {null[0]} or "" }}}} if it may be empty.'
            return f'the field "{null[0]}", which {self._place} uses, is null. {remedy}'
        return f"{self._place} uses a value that this item lacks ({str(error) or 'it is null'}). Fill it."
