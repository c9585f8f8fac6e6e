from click.testing import CliRunner

from autograder.cli import main
from autograder.sandbox import landlock


def test_doctor_tries_each_rule():
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 0
    assert result.output.count("refused") == 5


def test_doctor_fails_where_nothing_confines(monkeypatch):
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 1
    assert "no Landlock" in result.output and "--unconfined" in result.output
