"""`make pictures`: takes the README's pictures from the run of `make demo`. It needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

from demo import RUN
from playwright.sync_api import sync_playwright

PICTURES = Path("docs/pictures")
STUDENT = "102"


def main() -> None:
    serving = [sys.executable, "-m", "grader", "serve", str(RUN), "--port", "0", "--no-browser"]
    with (
        subprocess.Popen([*serving, "--author", "ta"], stdout=subprocess.PIPE, text=True) as desk,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1100, "height": 720})
            page.goto((RUN / f"report/students/{STUDENT}.html").absolute().as_uri())
            page.screenshot(path=PICTURES / "student.png")
            assert desk.stdout
            page.goto(desk.stdout.readline().strip() + "mark")
            page.set_viewport_size({"width": 1400, "height": 916})
            page.get_by_text("Their page").click()
            page.wait_for_load_state("networkidle")
            page.screenshot(path=PICTURES / "desk.png")
        finally:
            desk.terminate()


if __name__ == "__main__":
    main()
