import shutil

import pytest

import regnet_fast as rf
from regnet_fast.report import content


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_report_in_a_browser(files, finished):
    from playwright.sync_api import sync_playwright

    url = (finished / "report.html").as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)

        assert page.locator("h2").first.inner_text() == "Findings"
        assert all(label in page.inner_text("body") for label in files.labels)
        assert page.locator("b").count() == 0
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length") == 8

        table = page.locator("details[open]")
        name = table.locator("tbody td").first.inner_text()
        assert table.locator("tbody tr:visible").count() > 1
        table.locator("input").fill(name.lower())
        assert table.locator("tbody tr:visible").count() == 1

    assert problems == []
    assert [request for request in requests if not request.startswith("data:")] == [url]


def test_long_tables_show_their_strongest_rows(finished, monkeypatch):
    monkeypatch.setattr(content, "MOST_ROWS", 5)
    changes = rf.load(finished / "simic" / "result.regnet")
    changes.edges["weight"] *= -1
    table = content.tables(rf.pipeline.RunResult(simic=changes))[-1]
    assert table.n_rows == len(changes.edges) > 5
    assert table.frame["weight"].tolist() == sorted(changes.edges["weight"], key=abs, reverse=True)[:5]
