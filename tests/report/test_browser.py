import shutil

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.mark.browser
@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
def test_the_report_renders_with_no_error_and_no_request(finished_study, tmp_path):
    from playwright.sync_api import sync_playwright

    address = shutil.copy(finished_study.out / "report.html", tmp_path / "alone.html").as_uri()
    requests, errors = [], []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(address)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        broken_links = page.evaluate(
            "[...document.links].filter(a => !document.querySelector(a.hash)).map(a => a.hash)"
        )
        page.set_viewport_size({"width": 390, "height": 800})
        narrow_width = page.evaluate("document.documentElement.scrollWidth")
    assert errors == broken_links == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert len(widths) == len(list((finished_study.out / "figures").iterdir()))
    assert min(widths) > 0
    assert narrow_width == 390
