"""The page in a real Chromium."""

import pytest


@pytest.mark.parametrize("name", ["study", "bare_study"])
def test_the_page_has_no_error_request_broken_image_or_sideways_scroll(browser, request, name):
    address = (request.getfixturevalue(name) / "results" / "report.html").as_uri()
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(address)
    assert page.locator("details:not([open])").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not page.locator("details:not([open])").count()
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 7
    assert min(widths) > 0
    scrolling = """[document.documentElement, ...document.querySelectorAll('.wide')]
        .filter(part => part.scrollWidth > part.clientWidth).map(part => part.innerText)"""
    for media, width in (("screen", 1280), ("screen", 1024), ("print", 700)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(scrolling) == []
    targets = "[...document.links].map(link => !!document.getElementById(link.hash.slice(1)))"
    assert set(page.evaluate(targets)) == {True}
    assert faults == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_the_first_screen_has_the_answer_and_users_text_is_only_text(browser, study, hostile):
    page = browser.new_page(offline=True, viewport={"width": 1280, "height": 720})
    page.goto((study / "results" / "report.html").as_uri())
    box = page.locator(".answer").bounding_box()
    assert box["y"] + box["height"] < 720
    assert page.inner_text("h1") == "</title><script>document.write('run')</script>"
    assert all(text in page.inner_text("body") for text in hostile)
