"""Headless Chromium, which can reach nothing but loopback."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By

from harness.tools import eventually

WIDE, NARROW = (1280, 800), (390, 800)


class Browser(webdriver.Chrome):
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        # Without that cache, Back loads the page afresh, which is the harder case.
        for flag in [
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-back-forward-cache",
            no_lookups,
            *quiet,
        ]:
            options.add_argument(flag)
        options.add_argument(f"--user-data-dir={profile}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def show_as(self, size, scheme="light"):
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )

    def value(self, expression, *arguments):
        return self.execute_script(f"return {expression}", *arguments)

    def one(self, selector):
        return eventually(lambda: self.find_elements(By.CSS_SELECTOR, selector), describe=self.text)[0]

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(one => one.textContent)", selector)

    def text(self):
        return self.value("document.body.innerText")

    def await_text(self, wanted):
        return eventually(lambda: wanted in (shown := self.text()) and shown, describe=self.text)

    def fits_width(self):
        return self.value("document.documentElement.scrollWidth <= innerWidth")
