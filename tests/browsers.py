"""Headless browsers for the tests of pages. Playwright drives the ones on the PATH.

Firefox is driven over WebDriver BiDi, where Playwright cannot emulate a colour scheme or printing.
"""

import shutil
from functools import cache

import pytest

PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
OPTIONS = {
    "chromium": {
        "args": [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-pings",
        ]
    },
    "firefox": {
        "channel": "moz-firefox",
        "firefox_user_prefs": {
            "dom.ipc.processPrelaunch.enabled": False,
            # `go_back` would wait in vain for a page that Firefox restores from its cache.
            "browser.sessionhistory.max_total_viewers": 0,
        },
    },
}

# A test that uses `browser` runs in Chromium alone unless it has this mark, because Firefox is much slower.
in_both_browsers = pytest.mark.parametrize("browser_name", PROGRAMS)


def launch_options(name):
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"needs {name} on the PATH")
    return OPTIONS[name] | {"executable_path": program}


# Playwright holds the thread's event loop while it runs, so it must not outlast a module.
@pytest.fixture(scope="module")
def playwright():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def launched(playwright):
    """Starts each browser once for a module."""
    return cache(lambda name: playwright[name].launch(**launch_options(name)))


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def browser(launched, browser_name):
    return launched(browser_name)
