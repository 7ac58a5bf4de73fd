"""The page in headless Chromium, opened from a file with the network off."""

import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mirrorpoll.report.page.building import report_html
from mirrorpoll.survey import NO_ANSWER, Question, Questionnaire
from tests.report import cases

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's page, and fails the test on any error, dialog or further request."""
    context = browser.new_context(offline=True)
    faults = []

    def open_page(result, **options):
        path = tmp_path / "report.html"
        path.write_text(report_html(result, **options), encoding="utf-8")
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        if page.locator("#questions").count():
            page.wait_for_selector("body[data-drawn]")
        return page

    yield open_page
    context.close()
    assert not faults


def choose(page, place):
    page.select_option("#simulator", str(place))
    page.wait_for_selector(f"body[data-drawn='{place}']")


def listed(page):
    return page.locator(".question .head > :first-child").all_inner_texts()


def cells(result, simulator, group):
    return result["questions"].query("simulator == @simulator and group == @group")


@pytest.mark.parametrize("case", cases.ALL)
def test_every_page_draws_cleanly_and_fits_a_phone(opened, case):
    page = opened(case())
    page.set_viewport_size({"width": 360, "height": 740})
    for place in range(max(page.locator("#simulator option").count(), 1)):
        if place:
            choose(page, place)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not {"NaN", "undefined,", "null", "false"} & set(page.inner_text("main").split())


def test_the_answer_and_its_grounds_are_on_the_first_screen(opened):
    page = opened(cases.bad())
    expect(page.locator(".answer")).to_contain_text("No. Its totals are too far from people's.")
    box = page.locator(".findings").bounding_box()
    assert box["y"] + box["height"] < page.viewport_size["height"] == 720


def test_questions_are_sorted_searched_and_filtered(opened):
    result = cases.several()
    page = opened(result)
    worst = cells(result, "near", "all").round({"tvd": 3})
    assert listed(page) == list(worst.sort_values("tvd", ascending=False, kind="stable").question)
    page.select_option("#order", "asked")
    assert listed(page) == list(cases.TOPICS)
    page.fill("#search", "ROADS spending")
    assert listed(page) == ["roads"]
    page.select_option("#verdict", "different")
    expect(page.locator("#question-count")).to_contain_text("Showing 0 of 0")


def test_a_card_shows_the_numbers_of_its_simulator_group_and_question(opened):
    result = cases.several()
    page = opened(result)
    choose(page, 2)
    page.select_option("#group", label="region: south")
    page.fill("#search", "science")
    expect(page.locator("h1")).to_have_text("Can far stand in for these people?")
    expect(page.locator(".answer:visible")).to_contain_text("No. Its totals")

    people = cases.sample(2000, 1).answers[1::2, 4]
    model = cases.sample(1500, 2, shift=-1.5).answers[1::2, 4]
    expected = np.column_stack([np.bincount(people) / 1000, np.bincount(model) / 750])
    shown = [float(text[:-1]) / 100 for text in page.locator(".values span").all_inner_texts()]
    np.testing.assert_allclose(shown, expected.ravel(), atol=0.00051)
    cell = cells(result, "far", "south").iloc[4]
    expect(page.locator(".question .verdict")).to_have_text(f"Different {cell.tvd:.3f}")

    track, bar, error = (
        page.locator(part).first.bounding_box() for part in (".share", ".share .people", ".error")
    )
    assert bar["width"] / track["width"] == pytest.approx(expected[0, 0], abs=0.003)
    low = result.humans.share_low[2, 4, 0]
    assert (error["x"] - track["x"]) / track["width"] == pytest.approx(low, abs=0.003)


def test_a_card_rounds_no_share_to_none_or_all(opened):
    people, model = cases.sample(4000, 1), cases.sample(400, 2)
    said, replied = people.answers.copy(), model.answers.copy()
    said[:, 0] = [1, NO_ANSWER, *[0] * 3998]
    replied[:, 0] = [0, *[NO_ANSWER] * 399]
    page = opened(cases.compared(replace(people, answers=said), replace(model, answers=replied)))
    page.fill("#search", "parks")
    shown = page.locator(".values span").all_inner_texts()
    assert shown == [">99.9%", "100.0%", "<0.1%", "0.0%", "0.0%", "0.0%"]
    expect(page.locator(".question")).to_contain_text("3,999 answers, <1% non-response")
    expect(page.locator(".question")).to_contain_text("1 answer, >99% non-response")


def test_the_map_colours_names_and_opens_a_cell(opened):
    result = cases.blind_to_regions()
    page = opened(result)
    canvas = page.locator("#verdict-map canvas")
    picture = Image.open(BytesIO(canvas.screenshot())).convert("RGB")
    assert picture.getpixel((9, picture.height // 6)) == (0x56, 0xB4, 0xE9)
    assert picture.getpixel((9, picture.height // 2)) == (0xD5, 0x5E, 0x00)

    last = page.locator("#verdict-map .across span").last.inner_text()
    box = canvas.bounding_box()
    corner = {"x": box["width"] - 5, "y": box["height"] / 2}
    canvas.hover(position=corner)
    distance = cells(result, "model", "north").set_index("question").tvd[last]
    expect(page.locator("#tip")).to_contain_text(f"north Different, distance {distance:.3f}")
    canvas.click(position=corner)
    assert listed(page)[0] == last
    expect(page.locator("#question-count")).to_contain_text("region: north")


def test_the_matrix_tells_people_from_the_model(opened):
    page = opened(cases.bad())
    canvas = page.locator("#correlation-matrix canvas")
    canvas.hover(position={"x": 5, "y": canvas.bounding_box()["height"] - 5})
    correlations = cases.bad().correlations["model"]
    expect(page.locator("#tip")).to_contain_text(
        f"People {correlations.human[5, 0]:.2f}, model {correlations.simulated[5, 0]:.2f}"
    )


def test_hostile_labels_and_replies_stay_text(opened):
    page = opened(cases.hostile())
    assert page.title() == f"{cases.HOSTILE[0]}: mirrorpoll report"
    assert page.locator("main img, main script, nav script").count() == 0
    for place in ("#question-list", "#verdict-map", "#health"):
        for text in cases.HOSTILE:
            assert text.replace("\x1b", "") in page.inner_text(place)


def test_printing_shows_the_questions_that_the_screen_holds_back(opened):
    survey = Questionnaire(tuple(Question(f"q{n}", "Text", cases.SCALE) for n in range(20)))
    page = opened(cases.compared(*(cases.sample(40, seed, survey=survey) for seed in (1, 2))))
    assert len(listed(page)) == 8
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(listed(page)) == 20
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.click("#more")
    assert len(listed(page)) == 20
    page.emulate_media(media="print")
    expect(page.locator("nav")).to_be_hidden()


def test_a_full_page_drops_detail_from_the_last_simulator_and_says_so(opened):
    result = cases.several()
    limit = len(report_html(result).encode()) - 1
    assert len(report_html(result, most_bytes=limit).encode()) <= limit
    page = opened(result, most_bytes=limit)
    choose(page, 2)
    assert len(listed(page)) == 6
    expect(page.locator("#verdict-map")).to_contain_text("left out to keep this page small")

    page = opened(result, most_bytes=0)
    assert len(listed(page)) == 6
    choose(page, 1)
    expect(page.locator("#question-count")).to_contain_text("left out to keep this page small")
    expect(page.locator("h1")).to_contain_text("middling")
