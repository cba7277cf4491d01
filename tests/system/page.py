"""The viewer in a real Chromium, seen as its user sees it: labels, pixels and tooltips."""
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By

from product import IS_ROOT, wait_until


def start_browser(*flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--window-size=1400,800", *flags] + ["--no-sandbox"] * IS_ROOT:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.settle()

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def settle(self):
        wait_until(lambda: self.find("#scroller").get_attribute("aria-busy") == "false")

    def lanes(self):
        """The name, top and bottom of each lane on screen."""
        return self.browser.execute_script("""
            return [...document.querySelectorAll(".lane")].map((lane) => {
              const {top, bottom} = lane.getBoundingClientRect();
              return [lane.querySelector(".name").textContent, top, bottom];
            });""")

    def lane(self, *path):
        """The top and bottom of the last lane of `path`, each found below the one before."""
        remaining = iter(self.lanes())
        return [next(lane for lane in remaining if lane[0] == name) for name in path][-1][1:]

    def range(self):
        return [int(self.find("#range").get_attribute(f"data-{end}")) for end in ("from", "to")]

    def x(self, time):
        box, (start, end) = self.find("#timeline").rect, self.range()
        return box["x"] + (time - start) / (end - start) * box["width"]

    def pixels(self, x, y, width=1, height=1):
        """The colours in a box of the window, as #rrggbb."""
        data = self.browser.execute_script("""
            const canvas = document.getElementById("timeline");
            const [x, y, width, height] = arguments, box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, Math.round(box.x - x), Math.round(box.y - y));
            return [...copy.getImageData(0, 0, width, height).data];""", x, y, width, height)
        return ["#" + bytes(data[i:i + 3]).hex() for i in range(0, len(data), 4)]

    def pointer(self, x, y, gesture=lambda pointer: None):
        actions = ActionBuilder(self.browser, duration=0)
        gesture(actions.pointer_action.move_to_location(int(x), int(y)))
        actions.perform()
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
        return " ".join(self.find("#tooltip").text.split())
