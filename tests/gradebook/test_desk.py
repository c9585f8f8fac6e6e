from concurrent.futures import ThreadPoolExecutor

import pytest

from autograder.gradebook import Conflict, Counts
from autograder.results.errors import UserError

ESSAY = "hw", "essay"


def essays(room):
    return {standing.student: standing.cells["essay"] for standing in room.hw.standings()}


def test_one_ruling_marks_identical_answers_now_and_later(room):
    for student, essay in {"a": "Same.", "b": " Same. \n", "own": "Same.", "other": "Other."}.items():
        room.grade(student, essay)
    room.desk.mark("own", *ESSAY, 1)
    same, other = room.desk.answers(*ESSAY)
    assert (same.size, same.waiting, same.students, other.students) == (3, 2, ("a", "b", "own"), ("other",))

    room.desk.rule_answer(*ESSAY, same.key, 3, "Half.")
    action = room.desk.rule_answer(*ESSAY, same.key, 4, "Better.", seen=(3, "Half."))
    room.grade("a", "Same.")
    room.grade("late", "Same.")
    assert essays(room) == {"a": 4, "b": 4, "late": 4, "other": None, "own": 1}
    assert room.hw.sheet("late").comments == {ESSAY: "Better."}
    assert room.desk.comments(*ESSAY) == ["Better."]
    assert [group.key for group in room.desk.answers(*ESSAY)] == [other.key]

    room.desk.undo(action.id)
    assert essays(room) == {"a": 3, "b": 3, "late": 3, "other": None, "own": 1}
    room.formgrader("b", 6)
    room.desk.rule_answer(*ESSAY, same.key, None, seen=(3, "Half."))
    assert essays(room) == {"a": None, "b": 6, "late": None, "other": None, "own": 1}


@pytest.mark.parametrize(
    "fields", [{"essay": "![image.png](attachment:image.png)"}, {"essay": "See the PDF.", "attachments": ("a.pdf",)}]
)
def test_answers_that_are_more_than_their_text_are_not_grouped(room, fields):
    for student in "ab":
        room.grade(student, **fields)
    assert [group.size for group in room.desk.answers(*ESSAY)] == [1, 1]


def test_a_ruling_on_an_answer_that_has_been_replaced_is_refused(room):
    room.grade("ada", "First.")
    (group,) = room.desk.answers(*ESSAY)
    room.grade("ada", "Second.")
    with pytest.raises(Conflict):
        room.desk.rule_answer(*ESSAY, group.key, 6)


def test_a_ruling_on_a_step_marks_every_proof_and_survives_a_regrade(room):
    for student, steps in {"a": ["x"], "b": ["x", "y"], "c": []}.items():
        room.grade(student, "", steps)
    assert room.desk.counts() == Counts(answers=0, steps=2, held=0)
    assert [(group.key, group.students) for group in room.desk.steps("hw", "test")] == [
        ("x", ("a", "b")),
        ("y", ("b",)),
    ]

    action = room.desk.rule_step("p", "x", True, "Fine.")
    room.grade("a", "", ["x"])
    assert room.scores() == {"a": ("graded", 4), "b": ("review", 2), "c": ("graded", 4)}
    assert room.hw.step_comments() == {("p", "x"): "Fine."}
    assert (room.desk.comments("hw", "test"), room.desk.comments(*ESSAY)) == (["Fine."], [])
    assert [group.accepted for group in room.desk.steps("hw", "test", waiting=False)] == [True, None]
    with pytest.raises(Conflict, match="it is now accepted"):
        room.desk.rule_step("p", "x", False)

    room.desk.undo(action.id)
    assert room.scores() == {"a": ("review", 0), "b": ("review", 0), "c": ("graded", 4)}


def test_a_result_that_a_ruling_overtook_is_graded_again(room):
    room.grade("a", "", ["x"])
    room.desk.rule_step("p", "x", True)
    judged_with = room.hw.step_rulings()
    graded = room.graded("b", "", ["x"], rulings=judged_with)
    room.desk.rule_step("p", "x", False, seen=(True, ""))
    room.hw.record([graded], judged_with)
    assert room.scores() == {"a": ("graded", 0), "b": ("ungraded", None)}
    assert list(room.hw.fingerprints()) == ["a"]


@pytest.mark.parametrize("points", [-1, 6.5, float("nan"), float("inf")])
def test_a_mark_stays_in_range(room, points):
    room.grade("ada")
    with pytest.raises(UserError, match="from 0 to 6"):
        room.desk.mark("ada", *ESSAY, points)


def test_of_graders_who_mark_at_once_one_wins_and_the_others_are_told(room):
    room.grade("ada")

    def mark(points):
        try:
            room.desk.mark("ada", *ESSAY, points, f"From {points}.")
        except Conflict as conflict:
            return conflict.current
        return None

    with ThreadPoolExecutor(4) as pool:
        told = list(pool.map(mark, range(4)))
    winner = told.index(None)
    assert told.count((winner, f"From {winner}.")) == 3
    assert essays(room) == {"ada": winner}


def test_undo_restores_marks_and_comments_but_never_over_a_later_change(room):
    room.grade("ada")
    first = room.desk.mark("ada", "hw", "test", 1, "On a test cell.")
    second = room.desk.mark("ada", "hw", "test", 2, seen=(1, "On a test cell."))
    with pytest.raises(Conflict):
        room.desk.undo(first.id)
    room.desk.undo(second.id)
    room.grade("ada")
    assert room.hw.sheet("ada").comments == {("hw", "test"): "On a test cell."}
    room.desk.undo(first.id)
    assert (room.standing("ada").score, room.hw.sheet("ada").comments) == (4, {})

    room.desk.mark("ada", *ESSAY, 6)
    taken_back = room.desk.mark("ada", *ESSAY, None, seen=(6, ""))
    room.grade("ada", "Another answer.")
    with pytest.raises(Conflict, match="handed in"):
        room.desk.undo(taken_back.id)


def test_a_cleared_hold_stays_cleared_until_the_work_or_the_reason_is_new(room):
    room.grade("ada", "", held=("two notebooks",))
    assert [sheet.holds for sheet in room.desk.held()] == [("two notebooks",)]
    assert room.sql("SELECT count(*) FROM grade WHERE needs_manual_grade") == [(2,)]
    room.desk.undo(room.desk.clear("ada").id)
    assert room.desk.counts().held == 1

    room.desk.clear("ada")
    room.grade("ada", "", held=("two notebooks",))
    assert (room.scores(), room.desk.held()) == ({"ada": ("graded", 4)}, [])
    room.grade("ada", "", held=("two notebooks", "a link"))
    assert room.standing("ada").review == ("a link",)
    room.grade("ada", "", time="2027-03-02 10:00", held=("two notebooks",))
    assert room.standing("ada").review == ("two notebooks",)


def test_unreadable_work_can_be_marked_by_hand_or_given_nothing(room):
    for student in ("marked", "nothing"):
        room.grade(student, cells=(), held=("no notebook",))
    room.desk.mark("marked", "hw", "test", 3)
    room.desk.mark("marked", *ESSAY, 2)
    room.desk.clear("nothing")
    assert room.scores() == {"marked": ("graded", 5), "nothing": ("review", None)}
    room.desk.clear("nothing", zero_rest=True)
    assert room.scores()["nothing"] == ("graded", 0)


def test_rulings_on_identical_answers_do_not_clear_a_hold(room):
    room.grade("held", held=("two notebooks",))
    room.grade("pdf", held=("only a PDF",), attachments=("a.pdf",))
    for question in (("hw", "test"), ESSAY):
        for group in room.desk.answers(*question, waiting=False):
            room.desk.rule_answer(*question, group.key, 1)
    assert room.scores() == {"held": ("review", 2), "pdf": ("graded", 2)}


def test_pages_cover_the_queue_once(room):
    room.hw.record([room.graded(f"s{number:02}", f"Answer {number % 7}.") for number in range(30)])
    pages = [room.desk.answers(*ESSAY, offset=offset, limit=3) for offset in (0, 3, 6)]
    assert [[group.size for group in page] for page in pages] == [[5, 5, 4], [4, 4, 4], [4]]
    assert len({student for page in pages for group in page for student in group.students}) == 30
    assert [(queue.waiting, queue.answers) for queue in room.desk.questions()] == [(0, 0), (30, 7)]
