"""Times a large labelling page against one of 200 items in the same browser. Half of each is labelled.

    python -m benchmarks.label_page [--items 20000] [--browser firefox]

Exits with 1 if a key press takes over three times as long as on the small page.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import judgemeter
from tests.browsers import PROGRAMS, launch_options

SMALL, MOST_RATIO = 200, 3
SPEC = {"rubric": {"prompt": "{{ question }} {{ answer }}"}, "criteria": {"ok": {"labels": ["yes", "no"]}}}
LABEL_HALF = "tasks.slice(0, tasks.length / 2).forEach(task => change(task, { labels: { ok: 'yes' } }))"
# Each press stores a label and draws the next unlabelled item. Reading the height forces the layout.
PRESSES = """() => {
    const start = performance.now();
    for (let press = 0; press < 20; press++) {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
        document.body.offsetHeight;
    }
    return (performance.now() - start) / 20;
}"""


def measure(browser, size, folder):
    """The milliseconds to open the page, and to answer a key."""
    answer = "The **answer** follows, in a sentence of ordinary length. " * 15
    items = [{"id": n, "question": f"Question {n}?", "answer": f"{n}. {answer}"} for n in range(size)]
    start = time.perf_counter()
    path = Path(judgemeter.label(SPEC, items, rater=f"of-{size}", out=folder).files[f"of-{size}"])
    writing = time.perf_counter() - start
    page, openings = browser.new_page(), []
    page.goto(path.as_uri())
    page.evaluate(LABEL_HALF)
    for _ in range(3):
        page.reload()
        openings.append(page.evaluate("performance.getEntriesByType('navigation')[0].domComplete"))
    assert page.inner_text("#count") == f"{size // 2} of {size} labelled"
    page.keyboard.press("u")
    opening, key = median(openings), median(page.evaluate(PRESSES) for _ in range(4))
    assert page.inner_text("#count") == f"{size // 2 + 80} of {size} labelled"
    page.close()
    print(
        f"{size:>6,} items: {path.stat().st_size / 1e6:.1f} MB, written in {writing:.1f} s, "
        f"opens in {opening:,.0f} ms, answers a key in {key:.1f} ms"
    )
    return opening, key


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--browser", choices=PROGRAMS, default="chromium")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright[args.browser].launch(**launch_options(args.browser))
        small, large = (measure(browser, size, Path(folder, "pages")) for size in (SMALL, args.items))
        browser.close()
    opening, key = large[0] / small[0], large[1] / small[1]
    print(f"For {args.items / SMALL:g} times the items, opening takes {opening:.1f} times as long.")
    verdict = "met" if key <= MOST_RATIO else "missed"
    print(f"A key takes {key:.1f} times as long (target at most {MOST_RATIO}): {verdict}.")
    return int(key > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
