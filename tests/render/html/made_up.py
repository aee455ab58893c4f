"""Simulated labels, and a plain reader of pages."""

import random
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

MARKUP = (
    '</script></style></title></svg><img src=x onerror="document.title=1">&amp; $\\bad{$ {{ 7*7 }} 日本語'
)
SCORES = {"labels": [1, 2, 3, 4], "flag": [1], "stratum": "topic", "resamples": 200}
NOISE = {"person-1": 0.05, "person-2": 0.05, "careful": 0.1, "cheap": 0.3, "noisy": 0.6}


def scores(items=90, trials=2, noise=NOISE, text="An answer."):
    """Raters who give the true score of 1 to 4, or else with the chance `noise` any score."""
    rng = random.Random(0)
    truths = [rng.randint(1, 4) for _ in range(items)]
    return [
        {
            "item_id": f"item-{item:04d}",
            "rater": rater,
            "rater_kind": "human" if rater.startswith("person") else "llm",
            "trial": trial,
            "label": rng.randint(1, 4) if rng.random() < chance else truth,
            "rationale": f"Reason of {rater} for number{item}x.",
            "topic": ("refunds", "billing", "shipping")[item % 3],
            "answer": text,
        }
        for rater, chance in noise.items()
        for trial in range(1, 2 if rater.startswith("person") else trials + 1)
        for item, truth in enumerate(truths)
    ]


def marked_up():
    """Labels in which every piece of the user's text holds markup, and a word that says which piece."""
    fields = {"item_id": "id", "rater": "rater", "label": "label", "rationale": "why", "topic": "topic"}
    return [
        row
        | {name: f"{word} {row[name]} {MARKUP}" for name, word in fields.items()}
        | {
            "criterion": f"criterion {MARKUP}",
            f"field {MARKUP}": f"text {MARKUP} \x1b[31m \u202e" + "w" * 300,
        }
        for row in scores(items=30)
    ]


class Parsed(HTMLParser):
    """A page's tags with their attributes, and its text outside style and script."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem not in ("style", "script"):
            self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def plots(html):
    """Each plot by its accessible title."""
    found = map(ElementTree.fromstring, re.findall(r"<svg.*?</svg>", html, re.DOTALL))
    return {svg.findtext("title"): svg for svg in found}


def tips(svg):
    return {path.findtext("title"): path for path in svg.iter("path") if path.findtext("title")}


def always_three(item):
    """A judge that needs no provider."""
    return {"label": 3}
