"""The viewer's page in Chromium, used with pointer and keys. What it shows is compared with `reconstruct`'s files."""

import re
import shutil
import time

import numpy as np
import pytest
from conftest import ROWS, Viewer, reconstruct, run_command, save_scan, scans, slices_in
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

WITH_PANE = "const pane = (await import('./stage.js')).stage.panes[arguments[0]];"


class Page:
    def __init__(self, browser, viewer):
        self.browser = browser
        browser.get("about:blank")
        browser.get_log("browser")
        browser.get(viewer.address)
        self.rest()

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def until(self, holds):
        end = time.monotonic() + 180
        while not holds():
            assert time.monotonic() < end
            time.sleep(0.03)

    def rest(self):
        self.until(lambda: self.browser.execute_script("return document.body.dataset.busy") == "false")
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        # Chromium also logs the refusals that the page shows.
        assert not [
            line for line in self.browser.get_log("browser") if not re.search("status of 40[09]", line["message"])
        ]

    def click(self, name):
        self[name].click()
        self.rest()

    def press(self, text, within="remarks"):
        self[within].find_element("xpath", f".//button[.='{text}']").click()
        self.rest()

    def type(self, name, *keys):
        self[name].send_keys(Keys.CONTROL, "a")
        self[name].send_keys(Keys.DELETE, *keys, Keys.ENTER)
        self.rest()

    def choose(self, name, value):
        Select(self[name]).select_by_value(value)
        self.rest()

    def in_pane(self, pane, script, *arguments):
        return self.browser.execute_script(f"return (async () => {{{WITH_PANE} {script}}})()", pane, *arguments)

    def values(self, pane=0):
        width, values = self.in_pane(pane, "return [pane.picture.width, Array.from(pane.picture.values)]")
        return np.array(values, np.float32).reshape(-1, width)

    def on_screen(self, x, y, pane=0):
        script = """const box = pane.canvas.getBoundingClientRect();
            return pane.toScreen(arguments[1]).map((at, i) => Math.round(at + [box.left, box.top][i]))"""
        return self.in_pane(pane, script, [x, y])

    def grey_at(self, x, y):
        script = "return pane.context.getImageData(...pane.toScreen(arguments[1]), 1, 1).data[0]"
        return self.in_pane(0, script, [x + 0.5, y + 0.5])

    def point(self, *places, press=False):
        """Moves through places on the screen."""
        chain = ActionChains(self.browser, duration=0)
        pointer = chain.w3c_actions.pointer_action
        for index, place in enumerate(places):
            pointer.move_to_location(*place)
            if press and index == 0:
                pointer.pointer_down()
        if press:
            pointer.pointer_up()
        chain.perform()
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        self.rest()

    def readout(self, place):
        self.point(place)
        return [float(word) for word in re.findall(r"-?\d[\d.e-]*", self["readout"].text)]

    def captions(self):
        return [caption.text for caption in self.browser.find_elements("css selector", ".caption")]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in "headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1400,1000":
        options.add_argument(flag)
    # No name resolves, so the page works without a network, and the browser reaches none.
    options.add_argument("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture(scope="module")
def viewer(scan):
    with Viewer("scan", "--axis=46.5", "--output=out", cwd=scan.parent) as running:
        yield running


@pytest.fixture
def page(browser, viewer):
    yield Page(browser, viewer)
    browser.execute_script("sessionStorage.clear()")


@pytest.fixture(scope="module")
def plain(scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    reconstruct(scan, "--axis=46.5", "--output", folder)
    return folder


def test_slice_follows_the_controls_and_matches_the_command(page, viewer, tmp_path):
    page.type("row", "8")
    page["option-axis"].send_keys(Keys.UP, Keys.UP, Keys.UP)
    page["slider-axis"].send_keys(Keys.LEFT)
    page.choose("option-filter", "hann")
    page.press("Apply --rings auto")
    page.press("Apply --zingers")
    page.press("Apply --skip-views 17")
    assert page["verdict"].text == "no warning" and not page["remarks"].text
    command = page["command"].text
    options = "--skip-views 17 --axis 47 --zingers --rings auto --filter hann"
    assert command == f"beamflow reconstruct scan {options} --output out"
    volume = run_command(command, tmp_path, viewer.cwd)
    np.testing.assert_array_equal(page.values(), volume[8])
    page["slider-row"].send_keys(Keys.HOME)
    page.browser.refresh()
    page.rest()
    np.testing.assert_array_equal(page.values(), volume[0])


def test_pointer_zoom_window_and_profile(page, plain):
    expected = slices_in(plain)[ROWS // 2]
    canvas = page.browser.find_element("css selector", ".pane canvas")
    # The middle of the canvas shows the middle of the slice.
    middle = [round(canvas.rect["x"] + canvas.rect["width"] / 2), round(canvas.rect["y"] + canvas.rect["height"] / 2)]
    assert page.readout([middle[0] + 3, middle[1] - 3]) == pytest.approx([48, 47, expected[47, 48]], rel=1e-6)

    held, beside = page.on_screen(61.5, 39.5), page.on_screen(65.5, 39.5)
    ActionChains(page.browser).scroll_from_origin(ScrollOrigin.from_viewport(*held), 0, -350).perform()
    page.until(lambda: page.on_screen(65.5, 39.5) != beside)
    assert page.readout(held) == pytest.approx([61, 39, expected[39, 61]], rel=1e-6)
    assert page.readout(beside)[:2] == [63, 39]
    page.point(held, middle, press=True)
    assert page.readout(middle)[:2] == [61, 39]
    page.click("fit")

    page.type("low", "0")
    page.type("high", "0.04")
    for x, y in (61, 39), (30, 50), (2, 2):
        assert page.grey_at(x, y) == int(np.clip(expected[y, x] / 0.04 * 256, 0, 255))
    box = page["histogram"].rect
    page.point(*([int(box["x"] + share * box["width"]), int(box["y"] + 9)] for share in (0.9, 0.6)), press=True)
    high = float(page["high"].get_property("value"))
    assert 0 < high < 0.04 and page.grey_at(30, 50) == int(expected[50, 30] / high * 256)

    page.click("tool-profile")
    page.point(page.on_screen(10.5, 39.5), page.on_screen(80.5, 39.5), press=True)
    facts = [float(word) for word in re.findall(r"\d+(?:\.\d+)?", page["profile-facts"].text)]
    line = expected[39, 10:81]
    assert facts == pytest.approx([10, 39, 80, 39, 70, line.mean(), line.std()], rel=1e-3)


def test_region_range_and_volume(page, viewer):
    page.click("tool-region")
    page.point(page.on_screen(70, 60), page.on_screen(20, 30), press=True)
    page.type("low", "-0.005")
    page.type("high", "0.035")
    page.click("export-range")
    assert page["command"].text.endswith("--region 20,30,50,30 --output out --bits 16 --range -0.005:0.035")
    page["reconstruct"].click()
    page.until(lambda: page["job"].text.startswith("Written"))
    stored = np.array(list(slices_in(viewer.cwd / "out").values()))
    np.testing.assert_allclose(stored[5], np.clip((page.values() + 0.005) / 0.04, 0, 1) * 65535, atol=1.01)
    for x, y in (61, 39), (20, 59):
        assert page.readout(page.on_screen(x + 0.5, y + 0.5))[3] == stored[5, y - 30, x - 20]

    page.click("show-settings")
    page["save"].click()
    page.until(lambda: page["saved"].text == "Saved as out/settings.ini")
    assert (viewer.cwd / "out/settings.ini").read_text().strip() == page["settings"].text
    page.click("close-settings")
    page.click("tab-volume")
    np.testing.assert_allclose(page.values(1), stored[:, 15] * 0.04 / 65535 - 0.005, atol=1e-8)


def test_compare_and_sweep(page, viewer, plain):
    page.click("tab-compare")
    before, after = slices_in(plain)[5], viewer.ask("slice", at=5, axis=46.5, rings="auto")
    for pane, expected in enumerate([before, after, after - before]):
        np.testing.assert_array_equal(page.values(pane), expected)
    assert f"{100 * np.linalg.norm(after - before) / np.linalg.norm(before):.3g} % RMS" in page.captions()[2]
    page.click("show-before")
    assert page.captions() == ["Before: without --rings"]

    page.click("tab-sweep")
    page.type("sweep-step", "0.5")
    assert page.captions() == [f"{44.5 + step / 2:g}" for step in range(9)]
    tile = page.values(7)
    np.testing.assert_array_equal(tile, viewer.ask("slice", at=5, axis=48))
    page.point(page.on_screen(40, 40, pane=7), press=True)
    assert "--axis 48 " in page["command"].text and len(page.captions()) == 1
    np.testing.assert_array_equal(page.values(), tile)
    # That axis is wrong, and the check says so.
    page.press("Leave out --axis")
    assert float(page["option-axis"].get_attribute("placeholder")) == pytest.approx(scans.AXIS, abs=0.1)


def test_projections_and_sinogram(page, viewer):
    page.click("tab-projections")
    page["slider-view"].send_keys(Keys.END)
    page.rest()
    assert page.captions() == ["View 119 at 178.5°"]
    np.testing.assert_array_equal(page.values(), viewer.ask("projection", at=119, axis=46.5))
    # Only the axis is yellow. Column 46.5 lies 47 pixels from the left edge.
    script = """const {width, data} = pane.context.getImageData(0, 0, ...pane.size);
        const xs = [];
        for (let i = 0; i < data.length; i += 4) if (data[i] > data[i + 2] + 80) xs.push(i / 4 % width + 0.5);
        return pane.toPicture([xs.reduce((a, b) => a + b) / xs.length, 0])[0]"""
    assert page.in_pane(0, script) == pytest.approx(47, abs=0.1)
    page.point(page.on_screen(20, 2.5), press=True)
    page.click("tab-sinogram")
    np.testing.assert_array_equal(page.values(), viewer.ask("sinogram", at=2, axis=46.5))


def test_wrong_value_shows_its_message_and_the_page_goes_on(page, plain):
    page.type("option-axis", "<b>4,5")
    assert "--axis <b>4,5 is not a number" in page["error"].text
    page.press("Undo", within="error")
    assert not page["error"].is_displayed()
    np.testing.assert_array_equal(page.values(), slices_in(plain)[5])


def test_iterative_method_and_cancel(browser, scan, tmp_path):
    options = {"axis": 46.5, "bin": 2, "method": "tv", "iterations": 3}
    with Viewer(scan, "--output", tmp_path, *(f"--{name}={value}" for name, value in options.items())) as viewer:
        page = Page(browser, viewer)
        found = viewer.ask("check", **options)["strength"]
        assert float(page["option-strength"].get_attribute("placeholder")) == pytest.approx(found, rel=1e-5)
        page["option-strength"].send_keys(Keys.UP)
        page.rest()
        strength = float(page["option-strength"].get_property("value"))
        assert strength == pytest.approx(1.19 * found, rel=0.01)
        np.testing.assert_array_equal(page.values(), viewer.ask("slice", at=5, strength=strength, **options))

        page["option-iterations"].send_keys("0000", Keys.ENTER)
        page["reconstruct"].click()
        page.until(lambda: page["job"].text == "0 of 5 slices" and page["status"].text == "computing…")
        page["cancel"].click()
        page.until(lambda: page["job"].text == "Cancelled")
        page.choose("option-method", "")
        assert "--axis 46.5 --bin 2 --output" in page["command"].text and not page["error"].is_displayed()


def test_scan_without_an_axis_and_with_markup_in_its_name(browser, tmp_path):
    name = "<img src=x onerror=alert(1)>&amp;"
    noise = np.random.default_rng(0).uniform(0.4, 0.9, (120, ROWS, scans.WIDTH))
    with Viewer(save_scan(tmp_path / name, noise)) as viewer:
        page = Page(browser, viewer)
        assert page["name"].text == name and name in page["command"].text
        assert name in page["notes"].get_property("textContent")
        assert len(browser.find_elements("tag name", "img")) == 1 and not page["reconstruct"].is_enabled()
        assert page["option-axis"].get_property("value") == "47.5"
        page.press("Sweep the axis")
        assert len(page.captions()) == 9


def test_finished_volume(browser, plain):
    volume = np.array(list(slices_in(plain).values()))
    with Viewer(plain) as viewer:
        page = Page(browser, viewer)
        assert not page["controls"].is_displayed()
        page.point(page.on_screen(61.5, 39.5), press=True)
        page["slider-z"].send_keys(Keys.END)
        page.rest()
        assert page.captions() == ["z = 10", "y = 39", "x = 61"]
        for pane, expected in enumerate([volume[10], volume[:, 39], volume[:, :, 61]]):
            np.testing.assert_array_equal(page.values(pane), expected)
