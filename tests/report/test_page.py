import csv
import json
import os
import re
import shutil
from random import Random

import pytest
from playwright.sync_api import expect, sync_playwright

import callgist
from tests.helpers import EXAMPLES, REFUND, call, rows, run, write

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
HOSTILE = "</script><img src=x onerror=alert(1)> $style"
PASSWORD = "a How can I help? | c I forgot my password and I need to reset it. | a I've sent you a reset link."
ASIDE = "c I can’t see the supervisor’s note about refunds."


def dated(text, id, day, **metadata):
    made = call(text, id)
    made.marks, made.started_at, made.metadata = None, day and f"2026-{day}", metadata
    return made


def month():
    texts = (
        f"{REFUND} | c {HOSTILE} | c Day {'ab' * day}." if day < 24 else f"{PASSWORD} | c {'Bye' * day}"
        for day in range(1, 31)
    )
    calls = [
        dated(text, f"call-{day}", f"03-{day:02}", queue=("billing", HOSTILE)[day % 2], agent="=A1")
        for day, text in enumerate(texts, 1)
    ]
    calls[4].utterances += call(" | ".join(["a One moment."] * 60 + [ASIDE])).utterances
    return calls


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write(folder / "calls.jsonl", month())
    run(
        "report",
        folder / "calls.jsonl",
        "--allow",
        HOSTILE,
        "--rules",
        EXAMPLES / "rules.toml",
        "-o",
        folder / "report.html",
    )
    return folder


@pytest.fixture(scope="module", params=os.environ.get("CALLGIST_TEST_BROWSERS", "chromium").split())
def browser(request):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=program)
        else:  # Firefox as Mozilla builds it, driven through WebDriver BiDi.
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)


def is_chromium(browser):
    return browser.browser_type.name == "chromium"


@pytest.fixture
def page(browser, folder):
    clipboard = ["clipboard-read", "clipboard-write"] if is_chromium(browser) else None
    context, trouble = browser.new_context(permissions=clipboard), []
    page = context.new_page()
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request))
    page.goto((folder / "report.html").as_uri())
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def show(page, tmp_path):
    """Build a report of other calls, and open it."""

    def build(calls, view=""):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        callgist.report(calls, path, **({} if isinstance(calls, callgist.Summaries) else {"method": "fast"}))
        page.goto(path.as_uri() + view)

    return build


def open_call(page, id):
    page.goto(f"{page.url.partition('#')[0]}#calls?order=input&call={id}")
    expect(page.locator("#call-id")).to_have_text(id)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def downloaded(page, selector):
    if not is_chromium(page.context.browser):  # Firefox tells its driver of no download, so read what it is handed.
        page.evaluate("() => { URL.createObjectURL = blob => (window.handed = blob, 'blob:kept'); }")
        page.evaluate("() => { HTMLAnchorElement.prototype.click = () => {}; }")
        page.click(selector)
        return page.evaluate("handed.text()")
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path().read_text("utf-8-sig")


def marks(page):
    return {row["id"]: row["marks"] for row in rows(downloaded(page, "#download"))}


def counts(page, table="reasons"):
    return page.locator(f"#{table} tbody td:nth-child(2)")


def test_the_overview_ranks_sorts_filters_and_sizes_a_rise(page):
    expect(counts(page)).to_have_text(["23", "7"])
    expect(page.locator("#reasons .tag")).to_have_text("new: 0% to 88%")
    expect(page.locator("#reasons q").first).to_contain_text("charged twice")
    expect(page.locator("#statuses")).to_contain_text("Resolved")
    expect(page.locator("#checks tbody tr")).to_have_count(2)
    for _ in range(2):
        page.locator("#reasons th button", has_text="Calls").click()
    expect(counts(page)).to_have_text(["7", "23"])
    page.get_by_label("queue", exact=True).select_option("billing")
    page.get_by_label("From", exact=True).fill("2026-03-11")
    page.reload()
    expect(counts(page)).to_have_text(["4", "6"])
    page.click("#clear")
    expect(counts(page, "by-field")).to_have_text(["30"])


def test_a_table_downloads_with_no_formula_and_prints_with_its_bars(page):
    (row,) = csv.DictReader(downloaded(page, "#by-field .download").splitlines())
    assert (row["agent"], row["Calls"]) == ("'=A1", "30")
    if is_chromium(page.context.browser):  # Firefox cannot be told to pretend that it prints.
        page.emulate_media(media="print")
        assert page.locator(".bar").first.evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"


def test_back_returns_to_the_view_and_the_place(page):
    page.set_viewport_size({"width": 900, "height": 400})
    page.locator("#by-field tbody button").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.click("#by-field tbody button")
    page.evaluate("history.back()")
    expect(counts(page)).to_have_text(["23", "7"])
    assert page.evaluate("scrollY") == place > 0


def test_no_filter_vanishes(page, show):
    show(
        [
            dated(PASSWORD, str(n), None, agent=f"A{n // 2}", **{f"field{k}": str(n % 2) for k in range(9)})
            for n in range(420)
        ]
    )
    page.click("#more-filters summary")
    page.get_by_label("agent", exact=True).fill("A7")
    page.get_by_label("field8", exact=True).select_option("1")
    expect(counts(page)).to_have_text(["1"])


def test_chance_a_part_week_a_stray_date_and_undated_calls_make_no_trend(page, show):
    random, days = Random(0), [f"{m:02}-{d:02}" for m, last in ((3, 31), (4, 13)) for d in range(1, last + 1)]
    calls = [dated(random.choice((REFUND, PASSWORD)), str(n), day, team=str(n % 7)) for n, day in enumerate(days * 6)]
    calls[0].started_at = "1970-01-01"
    parcel = "a How can I help? | c My parcel never arrived. | a I'll send another."
    show([*calls, *(dated(parcel, f"p{n}", "04-13" if n < 6 else None, team="0") for n in range(40))])
    expect(page.locator("#trend-note")).to_contain_text(re.compile("Nothing is rising.* from 2026-03-01 to 2026-04-13"))
    heights = (
        page.locator(".spark").first.locator("i").evaluate_all("bars => bars.map(bar => parseFloat(bar.style.height))")
    )
    assert min(heights) > 50
    for team in "0123456":
        page.get_by_label("team", exact=True).select_option(team)
        expect(page.locator("#reasons .tag")).to_have_count(0)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("supervisor", 1),
        ("billing", 0),
        ("refunds", 23),
        ("can't", 1),
        ('"charged twice"', 23),
        ("“twice charged”", 0),
        ("(", 23),
    ],
)
def test_search_reads_what_was_said(page, query, found):
    page.click("#tab-calls")
    page.fill("#search", query)
    expect(page.locator("#count")).to_have_text(f"{found} of 30 calls")


def test_a_match_is_highlighted_and_in_view_after_a_reload(page):
    page.click("#tab-calls")
    page.fill("#search", "supervisor")
    page.click("#list a")
    page.reload()
    expect(page.locator("#transcript mark.found")).to_be_in_viewport()


def test_a_call_opens_masked_with_its_summary_even_on_a_phone(page, folder):
    page.set_viewport_size({"width": 360, "height": 700})
    open_call(page, "call-1")
    expect(page.locator("#summary .reason")).to_be_in_viewport()
    expect(page.locator("#transcript")).to_contain_text("</script><img src=x")
    page.click("#summary .outcome button")
    expect(page.locator("#transcript .selected")).to_contain_text("refunded")
    assert page.locator("img").count() == 0 and page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "Okonkwo" not in (folder / "report.html").read_text() and "100% sure" not in page.inner_text("body")


def test_the_note_holds_the_analysts_corrections(page):
    open_call(page, "call-1")
    press(page, *["ArrowDown"] * 7, "o", "g")
    page.select_option("#status", "pending")
    page.click("[data-key=c]")
    expect(page.locator("#message")).to_contain_text("copied")
    note = page.evaluate("navigator.clipboard.readText()")
    assert "Outcome: Thanks, bye." in note and "Follow-up" not in note and "Status: pending" in note


def test_marking_accepting_and_undoing(page):
    open_call(page, "call-1")
    place = page.locator("[data-key=n]").bounding_box()
    press(page, "x", "a", "n", "v", "g", "z", "n", "r", "z")
    page.fill("#code", "refund")
    press(page, "Tab")
    assert marks(page) == {
        "call-1": {"reason": [1], "outcome": [6], "follow_up": [7], "status": "resolved"},
        "call-2": {"outcome": []},
        "call-3": {"category": "refund"},
    }
    assert page.locator("[data-key=n]").bounding_box() == place


def test_marks_follow_their_call_into_another_report_and_reach_train(page, show, tmp_path):
    open_call(page, "call-1")
    press(page, "r")
    calls = [dated(PASSWORD, "renamed", None), *month()]
    calls[1].id = "renamed"
    show(calls)
    (tmp_path / "marks.jsonl").write_text(downloaded(page, "#download"))
    joined = callgist.read_calls(write(tmp_path / "calls.jsonl", calls), marks=tmp_path / "marks.jsonl")
    assert [place for place, each in enumerate(joined) if each.marks] == [1]


def test_a_file_of_marks_loads_and_an_old_reports_marks_carry_over(page, folder, tmp_path):
    old = {f"call-2\n{folder / 'calls.jsonl'}": {"reason": [4]}}
    page.evaluate("old => localStorage.setItem('callgist-marks-0123', old)", json.dumps(old))
    page.reload()
    (tmp_path / "marks.jsonl").write_text(json.dumps({"id": "call-3", "marks": {"reason": []}}))
    page.set_input_files("#marks-file", tmp_path / "marks.jsonl")
    expect(page.locator("#download")).to_have_text("Download marks (2)")
    assert marks(page) == {"call-2": {"reason": [4]}, "call-3": {"reason": []}}


def test_two_tabs_and_full_storage_lose_nothing(page):
    other = page.context.new_page()
    other.goto(page.url)
    for tab, id in ((page, "call-1"), (other, "call-2")):
        open_call(tab, id)
        press(tab, "x")
    expect(page.locator("#download")).to_have_text("Download marks (2)")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    press(page, "n", "n", "x", "n", "x")
    expect(page.locator("#message")).to_contain_text("not keeping marks")
    assert sorted(marks(page)) == ["call-1", "call-2", "call-3", "call-4"]


def test_a_report_of_summaries_says_that_it_has_no_transcripts(page, show):
    show(callgist.summarize(month()[:3]), "#calls?call=call-1")
    expect(page.locator("#notice")).to_contain_text("no transcripts")
    expect(page.locator("#summary")).to_contain_text("charged twice")


def test_a_large_report_counts_every_call_and_says_that_it_samples(page, folder):
    done = run("report", folder / "calls.jsonl", "--transcripts", 5, "-o", folder / "some.html")
    assert "sample of 5" in done.stderr
    page.goto((folder / "some.html").as_uri())
    expect(page.locator("#notice")).to_contain_text("all 30 calls. A sample of 5")
