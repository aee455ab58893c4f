"""Users' Markdown as HTML that runs nothing and fetches nothing."""

import re
from functools import cache
from itertools import islice, takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MAY_BE_MARKDOWN = re.compile(r"[*`|]|\b_|~~|\]\(|^\s*([#>+-]|\d+[.)])", re.MULTILINE)
_OPERAND = re.compile(r"[A-Za-z0-9)\]]")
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
    if any(token.level >= _DEEPEST - 2 for token in tokens) or _drops_cells(text, tokens):
        return None
    for token in tokens:
        if token.type.startswith("heading"):
            # The page's own headings stay the only ones.
            token.tag, token.attrs = "p", {"class": "title"} if token.nesting == 1 else {}
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrs["dir"] = "auto"
        if token.type == "list_item_open" and token.info:
            # A wrongly numbered list may be the fault that the person is to find.
            token.attrs["value"] = token.info
        _adjust_inline(token.children or [])
    return str(parser.renderer.render(tokens, parser.options, {}))


def _drops_cells(text: str, tokens: list[Token]) -> bool:
    """Whether a table has a row with more cells than its header, of which Markdown shows only the first."""
    lines = re.split(r"\r\n?|\n", text)
    for start, row in enumerate(tokens):
        if row.type == "tr_open" and row.map:
            cells = takewhile(lambda token: token.type != "tr_close", islice(tokens, start, None))
            kept = "".join(cell.content for cell in cells)
            if sum(map(str.isalnum, kept)) < sum(map(str.isalnum, lines[row.map[0]])):
                return True
    return False


def _adjust_inline(tokens: list[Token]) -> None:
    """Links open in a new tab. The marks in __init__ and 2*3*4 stay, since they are no emphasis."""
    before, literal = "", []
    for token in tokens:
        if token.type == "link_open":
            token.attrs |= {"target": "_blank", "rel": "noreferrer"}
        elif token.tag in ("em", "strong"):
            if token.nesting == 1:
                literal.append(token.markup == "__" or bool(_OPERAND.match(before[-1:])))
            if literal[-1] if token.nesting == 1 else literal.pop():
                token.type, token.content = "text", token.markup
        before = token.content
