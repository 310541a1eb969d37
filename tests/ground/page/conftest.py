from contextlib import ExitStack

import pytest

from tests.ground.page.browser import LAPTOP, PATIENCE_MS, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a station's page. The test fails if a script does, or if a request goes anywhere but the station."""
    faults = []
    with ExitStack() as stack:

        def open_page(station, device=LAPTOP):
            context = stack.enter_context(browser.new_context(**device))
            context.set_default_timeout(PATIENCE_MS)
            home = station.url.partition("?")[0]
            context.on(
                "request", lambda sent: sent.url.removeprefix("blob:").startswith(home) or faults.append(sent.url)
            )
            context.on("weberror", lambda thrown: faults.append(thrown.error))
            context.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
            page = context.new_page()
            page.goto(station.url)
            return page

        yield open_page
    assert faults == []
