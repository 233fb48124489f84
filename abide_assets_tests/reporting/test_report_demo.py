"""The report that `abide run demo` leaves behind."""

import base64
import io
import re
import shutil

import pytest
from dagster import AssetKey
from PIL import Image

from abide_assets.pipeline.instance import open_instance
from abide_assets.reporting.figures.contents import FIGURES
from abide_assets.results.contents import TABLES
from abide_assets.store.home import Home
from abide_assets_tests.reporting.pages import Page, texts_in
from abide_assets_tests.studies import abide

pytestmark = pytest.mark.slow


@pytest.fixture
def results(demo_home):
    return Home(demo_home).results("demo")


def test_every_figure_is_saved_shown_and_labelled_as_simulated(results):
    expected = FIGURES.keys() - {"replication", "predicted"}
    assert set(Page(results / "report.html").figures) == expected
    for name in expected:
        assert "Simulated data" in texts_in((results / f"figures/{name}.svg").read_bytes()), name
        with Image.open(results / f"figures/{name}.png") as image:
            assert image.width > 600, name


def test_it_opens_offline_and_alone_with_no_error_or_broken_figure(results, browser, tmp_path):
    address = shutil.copyfile(results / "report.html", tmp_path / "report.html").as_uri()
    with browser.new_context(offline=True, viewport={"width": 700, "height": 900}) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(address)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        dead = page.evaluate("[...document.links].filter(a => !document.querySelector(a.hash))")
        spills = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not errors and not dead and not spills
    assert len(widths) == len(FIGURES) - 2 and all(widths)


def test_on_a_phone_figures_keep_their_size_and_what_scrolls_says_so(results, browser):
    with browser.new_context(offline=True, viewport={"width": 390, "height": 800}) as context:
        page = context.new_page()
        page.goto((results / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        scales = page.evaluate(
            "[...document.images].map(one => one.getBoundingClientRect().width / one.naturalWidth)"
        )
        boxes = page.evaluate(
            """[...document.querySelectorAll('.scroll')].map(box => [
                box.scrollWidth > box.clientWidth, getComputedStyle(box, '::before').height != '0px'
            ])"""
        )
    assert min(scales) > 0.9
    assert {tuple(box) for box in boxes} == {(True, True), (False, False)}


def test_dagster_links_the_report_and_shows_small_figures_on_tables(demo_home, results):
    tables = {name for name, table in TABLES.items() if table.figure}
    tables -= {"replication", "predictions"}
    with open_instance(Home(demo_home)) as instance:
        metadata = {
            name: instance.get_latest_materialization_event(
                AssetKey(["demo", name])
            ).asset_materialization.metadata
            for name in ("report", *tables)
        }
    assert metadata["report"]["path"].value == str(results / "report.html")
    for name in tables:
        image = re.fullmatch(
            r"!\[.+]\(data:image/png;base64,(.+)\)", metadata[name]["figure"].value
        )
        assert len(image[1]) < 100_000
        Image.open(io.BytesIO(base64.b64decode(image[1]))).verify()


@pytest.mark.exhaustive
def test_a_second_run_imports_no_matplotlib_dagster_or_mlflow(demo_home, tmp_path):
    home = shutil.copytree(demo_home, tmp_path / "home")
    abide("run", "demo", home=home)  # A moved home is another study folder.
    imports = abide("run", "demo", home=home, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "Nothing has changed" in imports and "abide_assets.reporting.console" in imports
    assert not re.search(r"\| +(matplotlib|dagster|mlflow)$", imports, re.MULTILINE)
