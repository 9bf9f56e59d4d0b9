"""The site that `make book` built, in a real browser."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build/html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"]] + [
    chapter["file"]
    for part in TOC["parts"]
    for chapter in part["chapters"]
]
SLIDER = 'script[type="application/vnd.jupyter.widget-view+json"]'
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, script, mjx-container")
        .forEach(node => node.remove());
    return copy.textContent;
}"""

pytestmark = pytest.mark.skipif(
    not (
        SITE.exists()
        and shutil.which("chromium")
        and shutil.which("npm")
    ),
    reason="needs `make book`, npm and chromium",
)


@pytest.fixture(scope="module")
def address():
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium")
        )


@pytest.fixture
def page(browser, address):
    """A tab that lets nothing out, and fails the test on any fault."""
    faults, page = [], browser.new_page()

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(address), refuse)
    page.on("response", lambda r: r.ok or faults.append(r.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    page.close()
    # The theme declares this one constant twice.
    assert [f for f in faults if "THEBE_JS_URL" not in f] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(page, address, name):
    page.goto(f"{address}{name}.html")
    article = page.locator("article.bd-article")
    formulas = article.locator(".math").count()
    expect(article.locator(".math > mjx-container")).to_have_count(
        formulas
    )
    assert not page.locator("[data-mml-node=merror]").count()
    assert not {"$", "\\"} & set(article.evaluate(PROSE))

    handles = page.locator(".noUi-handle")
    expect(handles).to_have_count(page.locator(SLIDER).count())
    for handle in handles.all():
        widget = handle.locator(
            "xpath=ancestor::*[contains(@class,'vbox')]"
        )
        picture = widget.locator("img:visible")
        before = picture.get_attribute("src")
        track = widget.locator(".noUi-base")
        end = {"x": track.bounding_box()["width"] - 1, "y": 1}
        handle.drag_to(track, target_position=end, force=True)
        expect(picture).not_to_have_attribute("src", before)

    for image in article.locator("img").all():
        assert image.evaluate("image => image.naturalWidth")
        alt = image.get_attribute("alt")
        assert " " in alt and ".png" not in alt

    links = page.eval_on_selector_all(
        "a", "all => all.map(a => a.href)"
    )
    for link in {urlsplit(x) for x in links if x.startswith(address)}:
        target = SITE / unquote(link.path[1:])
        assert target.is_file(), link.path
        if link.fragment:
            anchor = f'id="{unquote(link.fragment)}"'
            assert anchor in target.read_text(), link


def test_the_book_has_its_sliders():
    texts = [(SITE / f"{p}.html").read_text() for p in PAGES]
    assert sum(t.count('widget-view+json">') for t in texts) >= 8


@pytest.mark.parametrize(
    "name", [p for p in PAGES if "ablations" in p or "help" in p]
)
def test_verdicts_show_without_scrolling(page, address, name):
    page.goto(f"{address}{name}.html")
    tables = page.locator("table.results", has_text="verdict")
    hidden = tables.evaluate_all(
        "all => all.map(t => t.scrollWidth - t.clientWidth)"
    )
    assert set(hidden) == {0}
