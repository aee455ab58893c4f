"""Headless browsers for the tests of pages. Playwright drives the ones on the PATH.

Firefox is driven over WebDriver BiDi, where Playwright cannot emulate a colour scheme or printing,
and sends a double-click as two single ones.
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
            # The panel would take the focus from the page.
            "browser.download.alwaysOpenPanel": False,
            # As in users' Firefox, each file has a storage of its own. Playwright would turn this off.
            "security.fileuri.strict_origin_policy": True,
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
def downloads(tmp_path_factory):
    """Where the browsers save files. Over BiDi, the download of a blob raises no event to wait for."""
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def launched(playwright, downloads):
    """Starts each browser once for a module."""
    return cache(lambda name: playwright[name].launch(downloads_path=downloads, **launch_options(name)))


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def browser(launched, browser_name):
    return launched(browser_name)
