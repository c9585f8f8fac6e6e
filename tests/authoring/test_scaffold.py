import pytest

from autograder.authoring.scaffold import init_course
from autograder.course import Course
from autograder.results.errors import UserError


def test_a_new_course_has_an_assignment_and_submissions(tmp_path):
    (name,) = init_course(tmp_path / "new")
    assert len(Course.load(tmp_path / "new").submissions(name)) >= 3
    assert "gradebook.db" in (tmp_path / "new" / ".gitignore").read_text()


def test_nothing_is_replaced(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("# Mine.")
    with pytest.raises(UserError, match="exists already"):
        init_course(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("nbgrader_config.py", "# Mine.")]
