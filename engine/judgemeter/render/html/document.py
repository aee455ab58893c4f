"""A page as HTML: a whole document that asks the network for nothing, or a fragment for a notebook."""

import base64
import hashlib
import re
from functools import cache
from html import escape
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from jinja2.filters import do_mark_safe

from judgemeter.render.console import printable
from judgemeter.render.html.layout import Page

# Words in Hebrew, Arabic and the other scripts that run from right to left.
_RIGHT_TO_LEFT = re.compile(
    r"[{0}]+(?:[ _\u200c-][{0}]+)*".format(r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc")
)


def document(page: Page) -> str:
    """A whole page. Its content security policy allows only its own style and script, by their hashes."""
    style, script = _asset("content.css") + _asset("page.css"), _asset("filters.js") + _asset("cells.js")
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return _templates().get_template("page.html").render(page=page, style=style, script=script, policy=policy)


def fragment(page: Page) -> str:
    """HTML for a notebook. It has no script and no ids, and its styles apply only inside it."""
    return _templates().get_template("fragment.html").render(page=page, style=_asset("content.css"))


@cache
def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


def _shown(value: object) -> object:
    """Every value passes here before it is escaped. Markup is a subclass of str, and stays as it is."""
    return printable(value.replace("\r\n", "\n")) if type(value) is str else value


def _with_code(text: str) -> str:
    """Sets what a next step quotes in backticks as code."""
    return do_mark_safe(re.sub(r"`([^`<>]+)`", r"<code>\1</code>", str(_isolated(text))))


def _isolated(text: str) -> str:
    """Keeps a right-to-left name from swapping places with the names and figures that follow it."""
    return do_mark_safe(_RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", escape(str(_shown(text)))))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["isolated"] = _isolated
    environment.filters["with_code"] = _with_code
    return environment
