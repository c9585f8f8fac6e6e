"""The review in Chromium, driven from the keyboard."""

import pytest
from playwright.sync_api import expect

from autograder.gradebook import Gradebook
from autograder.grading.batch import grade_assignment
from autograder.pages import review, write_feedback

expect.set_options(timeout=60_000)


@pytest.fixture(autouse=True)
def without_the_pdf_viewer(page):
    """It takes Chromium a second to start."""
    page.context.route("**/attachment.pdf?*", lambda route: route.fulfill(body=""))


def standings(course):
    with Gradebook(course) as book:
        return {standing.student: standing for standing in book.assignment("hw").standings()}


def meaning(course):
    return {student: standing.cells["meaning"] for student, standing in standings(course).items()}


def press_and_load(page, key):
    with page.expect_event("load"):
        page.keyboard.press(key)


def state(page, place=0):
    return page.locator("form .state").nth(place)


def give(page, points, comment=""):
    page.keyboard.type(points)
    if comment:
        page.keyboard.press("c")
        page.keyboard.type(comment)
    page.keyboard.press("Enter")


def test_a_ruling_on_a_step_changes_every_matching_export(course, serve, page, exported):
    assert [exported(course)[student]["cells"]["squares-test"] for student in ("bo", "cy")] == [None, None]
    page.goto(f"{serve(course)}&queue=hw/squares-test")
    expect(page.locator(".item").first).to_contain_text("2 students")
    page.keyboard.press("c")
    page.keyboard.type("Define your symbols.")
    page.keyboard.press("Enter")
    page.keyboard.press("a")
    expect(state(page)).to_have_text("Accepted, for 2 students.")
    rows = exported(course)
    assert [rows[student]["cells"]["squares-test"] for student in ("bo", "cy")] == [4, 4]

    grade_assignment(course, "hw", students=["bo"], force=True)
    assert standings(course)["bo"].cells["squares-test"] == 4
    write_feedback(course, "hw", ["cy"])
    assert "Define your symbols." in (course.feedback("hw", "cy") / "hw.html").read_text(encoding="utf-8")

    press_and_load(page, "u")
    assert standings(course)["bo"].cells["squares-test"] is None


def test_one_mark_is_for_all_identical_answers_and_formgrader_shows_it(course, serve, page, exported):
    from nbgrader.api import Gradebook as NbgraderGradebook

    page.goto(f"{serve(course)}&queue=hw/meaning")
    give(page, "1,5", "It can be zero.")
    expect(state(page)).to_have_text("Saved 1.5, for 2 students.")
    rows = exported(course)
    assert [rows[student]["cells"]["meaning"] for student in ("ada", "bo", "cy")] == [None, 1.5, 1.5]
    with NbgraderGradebook(course.db_url, course.course_id) as book:
        grade = book.find_grade("meaning", "hw", "hw", "cy")
        assert (grade.score, grade.needs_manual_grade) == (1.5, False)
        assert book.find_comment("meaning", "hw", "hw", "cy").comment == "It can be zero."


def test_comments_are_reused_and_marks_are_undone_in_turn(course, serve, page):
    page.goto(f"{serve(course)}&queue=hw/meaning")
    before = meaning(course)
    give(page, "2", "Say why.")
    expect(state(page)).to_contain_text("Saved 2")
    page.keyboard.press("Alt+1")
    expect(page.locator("form.current textarea")).to_have_value("Say why.")
    page.keyboard.press("f")
    expect(state(page, 1)).to_contain_text("Saved 3")
    press_and_load(page, "u")
    assert meaning(course) == before | {"bo": 2, "cy": 2}
    press_and_load(page, "u")
    assert meaning(course) == before


def test_a_mark_out_of_range_is_refused(course, serve, page):
    page.goto(f"{serve(course)}&queue=hw/meaning")
    before = meaning(course)
    for typed in ("3.5", "-1", "1.2.3", ""):
        page.locator("input[name=points]").first.fill(typed)
        page.keyboard.press("Enter")
        expect(state(page)).to_have_text("Give a mark from 0 to 3.")
    assert meaning(course) == before


@pytest.mark.parametrize("servers", [1, 2])
def test_two_graders_at_once_lose_nothing(course, serve, page, servers):
    addresses = [serve(course) for _ in range(servers)]
    other = page.context.new_page()
    page.goto(f"{addresses[0]}&queue=hw/meaning")
    other.goto(f"{addresses[-1]}&queue=hw/meaning")
    give(page, "1", "Too short.")
    expect(state(page)).to_contain_text("Saved 1")
    give(other, "2", "Fine.")
    expect(state(other)).to_contain_text('it is now 1, with the comment "Too short."')
    expect(other.locator("textarea").first).to_have_value("Fine.")
    assert meaning(course)["bo"] == 1

    other.keyboard.press("k")
    other.keyboard.press("Enter")
    other.keyboard.press("j")
    other.keyboard.press("f")
    page.keyboard.press("f")
    expect(state(other)).to_contain_text("Saved 2")
    expect(state(other, 2)).to_contain_text("Saved 3")
    expect(state(page, 1)).to_contain_text("Saved 3")
    assert sorted(mark for mark in meaning(course).values() if mark) == [2, 2, 3, 3]


def test_paging_skips_nothing_as_the_queue_shrinks(course, serve, page, monkeypatch):
    monkeypatch.setattr(review, "PAGE_SIZE", 2)
    page.goto(f"{serve(course)}&queue=hw/meaning")
    for more in (1, 1, 0):
        for place in range(page.locator("form").count()):
            page.keyboard.press("z")
            expect(state(page, place)).to_contain_text("Saved 0")
        expect(page.locator("[rel=next]")).to_have_count(more)
        if more:
            press_and_load(page, "n")
    assert set(meaning(course).values()) == {0}


def test_a_task_shows_all_the_answers_and_its_mark_scheme(make_course, cells, submit, serve, page):
    scheme = "Be neat.\n=== BEGIN MARK SCHEME ===\nOne for order.\n=== END MARK SCHEME ==="
    course = make_course({"hw": [cells.manual("first", "A"), cells.manual("second", "B"), cells.task("neat", scheme)]})
    submit(course, "ada", {"first": "Alpha", "second": "Omega"})
    grade_assignment(course, "hw", jobs=1)
    page.goto(f"{serve(course)}&queue=hw/neat")
    assert page.locator(".item .cell").all_inner_texts() == ["Alpha", "Omega"]
    expect(page.locator("#question")).to_contain_text("Mark scheme One for order.")
    write_feedback(course, "hw")
    assert "One for order" not in (course.feedback("hw", "ada") / "hw.html").read_text(encoding="utf-8")


def test_names_are_hidden_until_asked_for(course, serve, page):
    address = serve(course)
    page.goto(f"{address}&find=fay")
    assert "fay" not in page.locator("main").inner_html()
    page.goto(f"{address}&queue=hw/meaning")
    assert not any(name in page.content() for name in (">ada", "=ada", "hal.pdf"))
    press_and_load(page, "i")
    expect(page.locator(".item").first).to_contain_text("bo, cy")


def test_a_held_submission_is_settled(course, serve, page):
    assert standings(course)["gus"].score is None
    page.goto(f"{serve(course)}&find=gus")
    expect(page.locator(".item")).to_contain_text("Why it is held")
    damaged = page.request.get(page.get_by_role("link", name="hw.ipynb").evaluate("link => link.href"))
    assert damaged.text() == "{ cut short"
    assert damaged.headers["content-disposition"].startswith("attachment")
    page.keyboard.press("j")
    give(page, "1")
    expect(state(page, 1)).to_contain_text("Saved 1")
    page.get_by_role("button", name="give no more points").click()
    expect(state(page)).to_contain_text("No longer held")
    assert (standings(course)["gus"].status, standings(course)["gus"].score) == ("graded", 1)


def test_an_attached_pdf_is_shown(course, serve, page):
    page.goto(f"{serve(course)}&find=hal")
    response = page.request.get(page.locator("iframe").evaluate("frame => frame.src"))
    assert response.headers["content-type"] == "application/pdf"
    assert response.body() == (course.submitted("hw", "hal") / "hal.pdf").read_bytes()


def test_a_students_text_is_inert_and_typeset(course, serve, page, requests_of):
    address = serve(course)
    asked = requests_of(page)
    page.goto(f"{address}&find=dee")
    expect(page.locator("main")).to_contain_text("No idea.")
    expect(page.locator("[data-verdict=refuted] math").first).to_be_visible()
    assert (page.title(), asked) == ("Review hw", [page.url])
