"""Gives results their HTML. The package loads this at once, so what draws is imported only when used."""

from judgemeter.results.base import Display, Result, set_display


def register() -> None:
    set_display(Display(document=_document, fragment=_fragment))


def _document(result: Result) -> str:
    from judgemeter.render.html.document import document
    from judgemeter.render.html.pages import page_of, plain_page

    return document(page_of(result, notebook=False) or plain_page(result))


def _fragment(result: Result) -> str | None:
    from judgemeter.render.html.document import fragment
    from judgemeter.render.html.pages import page_of

    page = page_of(result, notebook=True)
    return None if page is None else fragment(page)
