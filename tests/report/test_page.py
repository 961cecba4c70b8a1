import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import callgist
from tests.helpers import REFUND, call, run, write

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
HOSTILE = "</script><img src=x onerror=alert(1)> $style"
PASSWORD = "a How can I help? | c I forgot my password and I need to reset it. | a I've sent you a reset link."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    calls = [call(f"{REFUND} | c {HOSTILE}" if day < 24 else PASSWORD, f"call-{day}") for day in range(1, 31)]
    for day, own in enumerate(calls, 1):
        own.marks, own.started_at, own.metadata = (None, f"2026-03-{day:02}", {"queue": ("even", HOSTILE)[day % 2]})
    write(folder / "calls.jsonl", calls)
    run("report", folder / "calls.jsonl", "--encoder", "builtin", "--allow", HOSTILE, "-o", folder / "report.html")
    return folder


@pytest.fixture
def page(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request))
        page.goto((folder / "report.html").as_uri())
        yield page
        browser.close()
    assert trouble == []


def test_the_overview_ranks_filters_and_flags_what_is_new(page):
    rows = page.locator("#reasons tr")
    expect(rows.locator("td:nth-child(2)")).to_have_text(["23", "7"])
    expect(rows.nth(1).locator(".tag")).to_have_text("new")
    page.get_by_label("queue").select_option("even")
    expect(rows.locator("td:nth-child(2)")).to_have_text(["11", "4"])


def test_a_call_opens_masked_with_its_text_as_text(page, folder):
    page.click("#tab-calls")
    page.fill("#search", "twice")
    expect(page.locator("#count")).to_have_text("23 of 30 calls")
    page.locator("#list a").first.click()
    expect(page.locator("#transcript mark.reason")).to_contain_text("charged twice")
    expect(page.locator("#transcript")).to_contain_text("</script><img src=x")
    assert page.locator("img").count() == 0
    assert "Okonkwo" not in (folder / "report.html").read_text()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_marks_survive_a_reload_and_reach_evaluate_and_train(page, folder):
    page.click("#tab-calls")
    page.select_option("#order", "input")
    page.locator("#list a").first.click()
    expect(page.locator("#transcript .selected")).to_contain_text("charged twice")
    for key in ("r", *["ArrowDown"] * 5, "o", "n", "x"):
        page.keyboard.press(key)
    page.reload()
    with page.expect_download() as download:
        page.get_by_text("Download marks (2)").click()
    download.value.save_as(marks := folder / "marks.jsonl")
    first, second, third, *_ = callgist.read_calls(folder / "calls.jsonl", marks=marks)
    assert (first.marks.reason, first.marks.outcome, second.marks.reason, third.marks) == ([1], [6], [], None)
    assert "Reason top-1" in run("evaluate", folder / "calls.jsonl", "--marks", marks).stdout
    assert (
        "2 calls with reason marks"
        in run("train", folder / "calls.jsonl", "--marks", marks, "-o", folder / "model").stderr
    )


def test_a_large_report_counts_every_call_and_says_that_it_samples(page, folder):
    done = run("report", folder / "calls.jsonl", "--encoder", "builtin", "--transcripts", 5, "-o", folder / "some.html")
    assert "sample of 5" in done.stderr
    page.goto((folder / "some.html").as_uri())
    expect(page.locator("#notice")).to_contain_text("all 30 calls. A sample of 5")
