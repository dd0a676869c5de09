"""Prints the report's web page with Chromium."""

import shutil

from fairmirror.errors import UserError

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_OTHERWISE = "or ask for --format html and print that"


def print_to_pdf(html: str) -> bytes:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise UserError(f"a PDF needs the pdf extra: pip install 'fairmirror[pdf]', {_OTHERWISE}") from None
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        raise UserError(f"a PDF needs Chromium or Chrome on the PATH: install one, {_OTHERWISE}")
    try:
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=browser) as chromium:
            page = chromium.new_page(java_script_enabled=False, offline=True)
            page.set_content(html)
            return page.pdf(prefer_css_page_size=True, print_background=True, outline=True, tagged=True)
    except Error as error:
        cause = error.message.partition("\n")[0]
        raise UserError(f"{browser} could not print the report ({cause}): mend it, {_OTHERWISE}") from None
