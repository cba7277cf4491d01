"""The viewer in a real Chromium, seen as its user sees it: labels, pixels and tooltips."""
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from product import IS_ROOT, wait_until

GREEN, RED, YELLOW, BLANK = "#12b268", "#b82539", "#f8e23c", "#000000"


def start_browser(*flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 *flags] + ["--no-sandbox"] * IS_ROOT:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    set_screen(browser)
    return browser


def set_screen(browser, width=1400, height=900, ratio=1):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": ratio, "mobile": False})


def middle(item):
    return item["start_ns"] + item["duration_ns"] / 2


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.settle()

    def script(self, code, *arguments):
        return self.browser.execute_script(code, *arguments)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    def named(self, text, selector="button"):
        """The first shown element whose text begins with this."""
        return wait_until(lambda: self.script("""
            return [...document.querySelectorAll(arguments[1])].find((found) =>
              found.offsetParent && found.textContent.trim().startsWith(arguments[0]));""",
                                              text, selector))

    def settle(self):
        """Waits for a frame, and then for all answers and the frames that they ask for."""
        self.browser.execute_async_script("""
            const check = () => document.body.ariaBusy === "false" ? arguments[0]() : next();
            const next = () => requestAnimationFrame(() => setTimeout(check));
            next();""")

    def reload(self):
        self.browser.refresh()
        self.settle()

    def back(self):
        self.browser.back()
        self.settle()

    def click(self, text, selector="button"):
        (self.find(text) if text[0] == "#" else self.named(text, selector)).click()
        self.settle()

    def choose(self, selector, text):
        Select(self.find(selector)).select_by_visible_text(text)
        self.settle()

    def type(self, selector, keys):
        self.find(selector).send_keys(keys)
        self.settle()

    def press(self, *keys, holding=None):
        for key in keys:
            actions = ActionChains(self.browser)
            if holding:
                actions.key_down(holding).send_keys(key).key_up(holding).perform()
            else:
                actions.send_keys(key).perform()
            self.settle()

    def table(self, selector="#tab"):
        """Each row of the table, by the columns' headings."""
        headings, *rows = self.script("""
            return [...document.querySelectorAll(`${arguments[0]} tr`)].map((row) =>
              [...row.cells].map((cell) => cell.textContent.replace(/^[▾▸]/, "")));""", selector)
        return [dict(zip(headings, row)) for row in rows]

    def lanes(self, kind=""):
        """The name, top and bottom of each lane on screen."""
        return self.script("""
            return [...document.querySelectorAll(`#labels .lane${arguments[0]}`)].map((lane) => {
              const {top, bottom} = lane.getBoundingClientRect();
              return [lane.querySelector(".name").textContent, top, bottom];
            });""", kind and "." + kind)

    def names(self, kind=""):
        return [lane[0] for lane in self.lanes(kind)]

    def fixed_names(self):
        """Those of the lanes that stay at the top."""
        return self.script("""return [...document.querySelectorAll("#fixed-labels .name")]
            .map((name) => name.textContent)""")

    def fold(self, name):
        """Clicks the triangle of the first lane with this name."""
        self.named(name, ".lane").find_element(By.CSS_SELECTOR, ".twisty").click()
        self.settle()

    def tooltips(self, y, steps=24):
        """The distinct ones along a row of the timeline."""
        box = self.find("#timeline").rect
        return {self.tooltip(box["x"] + (i + 0.5) * box["width"] / steps, y) for i in range(steps)}

    def lane(self, *path):
        """The top and bottom of the last lane of `path`, each found below the one before."""
        remaining = iter(self.lanes())
        return [next(lane for lane in remaining if lane[0] == name) for name in path][-1][1:]

    def y(self, *path):
        return sum(self.lane(*path)) / 2

    def range(self):
        return [int(self.find("#range").get_attribute(f"data-{end}")) for end in ("from", "to")]

    def x(self, time):
        box, (start, end) = self.find("#timeline").rect, self.range()
        return box["x"] + (time - start) / (end - start) * box["width"]

    def pixels(self, x, y, width=1, height=1, canvas="timeline"):
        """The colours in a box of the window, as #rrggbb."""
        data = self.script("""
            const [x, y, width, height, id] = arguments;
            const canvas = document.getElementById(id), box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, Math.round(box.x - x), Math.round(box.y - y));
            return [...copy.getImageData(0, 0, width, height).data];""",
                           x, y, width, height, canvas)
        return ["#" + bytes(data[i:i + 3]).hex() for i in range(0, len(data), 4)]

    def pointer(self, x, y, gesture=lambda pointer: None, holding=None):
        if holding:
            ActionChains(self.browser).key_down(holding).perform()
        actions = ActionBuilder(self.browser, duration=0)
        gesture(actions.pointer_action.move_to_location(int(x), int(y)))
        actions.perform()
        if holding:
            ActionChains(self.browser).key_up(holding).perform()
        self.settle()

    def click_at(self, x, y, holding=None):
        self.pointer(x, y, lambda pointer: pointer.click(), holding)

    def drag(self, x, y, to_x, to_y, holding=None):
        self.pointer(x, y, lambda pointer: pointer.pointer_down()
                     .move_to_location(int(to_x), int(to_y)).pointer_up(), holding)

    def double_click(self, element):
        ActionChains(self.browser, duration=0).double_click(element).perform()
        self.settle()

    def wheel(self, x, y, amount):
        before = self.range(), self.lanes()
        actions = ActionBuilder(self.browser)
        actions.wheel_action.scroll(x=int(x), y=int(y), delta_y=amount)
        actions.perform()
        wait_until(lambda: (self.range(), self.lanes()) != before)
        self.settle()

    def tooltip(self, x, y):
        self.pointer(x, y)
        return self.text("#tooltip")

    def download(self, text, directory):
        """Clicks a button, and gives the file that it saves."""
        directory.mkdir()
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior",
                                     {"behavior": "allow", "downloadPath": str(directory)})
        self.click(text)
        return wait_until(lambda: next(
            (path for path in directory.iterdir()
             if path.suffix != ".crdownload" and path.name[0] != "." and path.stat().st_size),
            None))
