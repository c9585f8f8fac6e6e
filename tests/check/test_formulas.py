import pytest

from autograder.check.formulas import declaration

MODEL = "%%formula f real: \\theta; assume: 0 < \\theta < 1\n\\frac{1}{\\theta(1-\\theta)}"


@pytest.mark.parametrize("text", [r"1/\theta + 1/(1-\theta)", "1/(theta - theta**2)", "I = 1/(θ(1-θ))  # информация"])
def test_an_equal_formula_is_right(question, text):
    assert question(MODEL, 'check.formula("f")')(text).share == 1


def test_a_wrong_formula_gets_a_counterexample_without_the_key(question):
    marked = question(MODEL, r'check.formula("f", slips={"Inverted.": r"\theta - \theta^2"}, slip_credit=0.5)')(
        r"\theta(1-\theta)"
    )
    mark = marked.marks[0]
    assert (marked.share, marked.review) == (0.5, "")
    assert "Inverted." in mark.reason
    assert "it gives" in mark.reason
    assert "right side" not in mark.reason
    assert "right side" in mark.secret


def test_an_unreadable_formula_goes_to_a_person(question):
    marked = question(MODEL, 'check.formula("f")')(r"\frac{1}{")
    assert marked.share == 0
    assert marked.review


def test_working_above_the_answer_is_not_silently_multiplied_in(question):
    assert question("%%formula f real: a\n2a", 'check.formula("f")')("a + a\n2a").review


def test_a_required_form(question):
    mark = question("%%formula f real: a\na^2 + 2a + 1", 'check.formula("f", form="expanded", form_credit=0.25)')
    assert [mark(text).share for text in ("1 + 2a + a^2", "(a+1)^2", "a^2 + 1")] == [1, 0.25, 0]


def test_restating_the_question_earns_nothing_unseen(question):
    mark = question("%%formula f real: a; define: g := a + a\n2a", 'check.formula("f")')
    assert mark("g").share == 0
    assert mark("g").review


def test_symbols_from_a_problem(question):
    problem = "%%problem squares\nreal: a, b\nprove: a^2 + b^2 \\ge 2ab"
    assert question("%%formula gap squares\n(a-b)^2", 'check.formula("gap")', problem)("(b-a)^2").share == 1


def test_a_sympy_variable(question):
    start = "import sympy\na = sympy.Symbol('a')\n"
    mark = question(start + "f = (a + 1) ** 2", 'check.formula("f", given="real: a")')
    assert mark(start + "f = a**2 + 2 * a + 1").share == 1
    wrong = mark(start + "f = a + 4711")
    assert (wrong.share, wrong.review) == (0, "")
    assert "471" not in wrong.marks[0].reason


def test_only_a_semicolon_before_a_keyword_ends_a_line():
    assert declaration(r"real: a\; b; define: I(Y;X) := a") == "real: a\\; b\ndefine: I(Y;X) := a"
