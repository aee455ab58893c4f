"""Simulated labels, and a plain reader of pages."""

import random
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import judgemeter
from judgemeter.results.bench import Bench, JudgeBench, Throughput
from judgemeter_stats import Estimate
from tests.analysis.labels import rows

MARKUP = (
    '</script></style></title></svg><img src=x onerror="document.title=1">&amp; $\\bad{$ {{ 7*7 }} 日本語'
)
SCORES = {"labels": [1, 2, 3, 4], "flag": [1], "stratum": "topic", "resamples": 200}
NOISE = {"person-1": 0.05, "person-2": 0.05, "careful": 0.1, "cheap": 0.3, "noisy": 0.6}

# Names that are long, alike at both ends, wide, or written from right to left.
AWKWARD = [
    *(f"openrouter/meta-llama/Llama-3.1-{size}B-Instruct-Turbo-2025-01-15-prompt-v2" for size in (8, 70)),
    "WWWWWWWWMMMMMMMMWWWWWWWWMMMMMMMMWWWWWWWW",
    "نموذج التقييم الكبير (2)",
]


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


def regraded():
    """One judge's labels, and its later ones with new reasons, in which every other 2 has become a 3."""
    old = [row for row in scores(trials=1) if row["rater"] == "cheap"]
    new = [
        row | {"label": 3 if row["label"] == 2 and place % 2 else row["label"], "rationale": "A new reason."}
        for place, row in enumerate(old)
    ]
    return old, new


def measured(cost, kappa, frontier):
    sweep = [Throughput(level, 100, 1, 9.5 * level, None, 0.1, 0.2, 0.3, 0, 0) for level in (8, 32)]
    return JudgeBench(
        **vars(sweep[-1]),
        cost_per_1000_items=cost,
        dataset_seconds=60,
        dataset_cost=cost,
        sweep=sweep,
        kappa={"verdict": Estimate(kappa, kappa - 0.1, kappa + 0.1, 100)},
        frontier=frontier,
    )


def choices():
    """Results of `choose`, `bench` and `rank` in which the judges or systems have awkward names."""
    truth = ["pass", "fail"] * 40
    said = {name: ["pass"] * 4 * place + truth[4 * place :] for place, name in enumerate(AWKWARD)}
    labels = [row for name, own in said.items() for row in rows(name, own, cost=0.01 / len(name))]
    choose = judgemeter.choose(rows("h", truth) + labels)
    judges = {name: measured(len(name), 0.8, True) for name in AWKWARD}
    about = {"items": 80, "dataset_items": 800, "cost": 1.0, "stops": [], "warnings": [], "_source": "a spec"}
    answers = [{"item_id": n, "system": row["rater"], "label": row["label"]} for n, row in enumerate(labels)]
    return {
        "choose": choose,
        "bench": Bench(judges=judges, advice=choose.criteria, **about),
        "rank": judgemeter.rank([row | {"rater": "j"} for row in answers], by="system", flag="fail"),
    }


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
