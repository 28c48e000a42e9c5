"""The console, in real Chromium. With CONSOLE_SCREENSHOTS=FOLDER, each page is saved there."""

import io
import os
import re
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from support.program import ROOT, ok

AXE = ROOT / "tests/typescript/node_modules/axe-core/axe.min.js"
PROOF = {"x-bottega-console": "1"}
TOTALS = {
    "description": "Totals a sales table by region and charts it. Use when asked for a summary.",
    "body": "# Sales totals\n\n"
    "1. Run `scripts/total.sh TABLE`.\n2. Check the [rules](rules.md).\n\n"
    "| Column | Meaning |\n|---|---|\n| region | Where it sold |\n| amount | Net, in euros |",
    "extra": {
        "rules.md": "Refunds count against the month of the sale.\n",
        "scripts/total.sh": "awk -F, '{sum[$1] += $2} END {for (r in sum) print r, sum[r]}' $1\n",
    },
}

expect.set_options(timeout=30_000)


class Console:
    """One person's browser."""

    def __init__(self, browser, url, **options):
        self.url, self.faults = url, []
        viewport = {"width": 1280, "height": 800}
        self.page = browser.new_context(viewport=viewport, **options).new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self.note_violation)
        self.page.on("request", self.note_stray)

    def note_violation(self, message):
        if re.search("Content Security Policy|Trusted", message.text):
            self.faults.append(message.text)

    def note_stray(self, request):
        if not request.url.startswith(self.url) or request.url.endswith("/ran"):
            self.faults.append(request.url)

    def sign_in(self, key):
        self.page.goto(self.url)
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")
        self.expect_title("Skills")
        return self

    def expect_title(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def expect(self, words):
        expect(self.page.get_by_text(words).first).to_be_visible()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).last.click()
        expect(self.page.locator("main[aria-busy]")).to_have_count(0)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def choose(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def upload(self, files):
        self.page.goto(f"{self.url}/#/upload")
        self.choose("Choose a zip", payload("skill.zip", zipped(files)))

    def say(self, words):
        self.page.get_by_label("Message").fill(words)
        self.page.keyboard.press("Enter")

    def inspect(self, name):
        """Holds the page to axe in both themes, and to the width of a phone."""
        page = self.page
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        for theme, width in [("dark", 390), ("dark", 1280), ("light", 1280)]:
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{theme}-{width}.png"), full_page=True)
            violations = page.evaluate("axe.run({preload: false}).then((run) => run.violations)")
            self.faults += [
                f"{name}, {theme}, {width}: {violation['id']} at {node['target']}"
                for violation in violations
                for node in violation["nodes"]
                if violation["impact"] in ("serious", "critical")
            ]
            if page.evaluate("document.documentElement.scrollWidth") > width:
                self.faults.append(f"{name} is wider than {width}")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def payload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def signed_in(server, key):
    """A client that holds a cookie and no key."""
    http = server.http_as(None)
    ok(http.post("/console/api/sign-in", json={"key": key}, headers=PROOF))
    return http
