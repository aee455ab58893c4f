"""Users' Markdown as HTML that runs nothing and fetches nothing."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MAY_BE_MARKDOWN = re.compile(r"[*`|]|\b_|~~|\]\(|^\s*([#>+-]|\d+[.)])", re.MULTILINE)
_DIRECTED = ("p", "li", "th", "td")
_DEEPEST = 40


@cache
def _parser() -> MarkdownIt:
    # An image would be fetched. The other rules drop indentation, backslashes or whole lines.
    dropped = ["image", "reference", "newline", "escape", "entity", "lheading"]
    options = {"html": False, "maxNesting": _DEEPEST}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable(dropped)


def markdown_html(text: str) -> str | None:
    """Returns None where the text is better shown as it is."""
    if not _MAY_BE_MARKDOWN.search(text):
        return None
    parser = _parser()
    tokens = parser.parse(text)
    if any(token.level >= _DEEPEST - 2 for token in tokens):
        return None
    for token in tokens:
        if token.type.startswith("heading"):
            # The page's own headings stay the only ones.
            token.tag, token.attrs = "p", {"class": "title"} if token.nesting == 1 else {}
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrs["dir"] = "auto"
        for child in token.children or ():
            _adjust_inline(child)
    return str(parser.renderer.render(tokens, parser.options, {}))


def _adjust_inline(token: Token) -> None:
    if token.type == "link_open":
        token.attrs |= {"target": "_blank", "rel": "noreferrer"}
    elif token.markup == "__":
        # In a model's answer, __init__ is far more often a name than bold text.
        token.type, token.content = "text", "__"
