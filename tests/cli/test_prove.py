import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from autograder.cli import main

ROOT = Path(__file__).parents[2]
PROOF = "KL(p||q) = -sum_x p(x) log2(q(x)/p(x))\n  ≥ -log2(sum_x p(x) * q(x)/p(x))  # Jensen\n  = -log2(1) = 0\n"


@pytest.mark.parametrize("folder", [ROOT, ROOT / "release" / "hw2-ensembles"], ids=["instructor", "student"])
def test_prove_marks_each_file(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    right, wrong = tmp_path / "right.txt", tmp_path / "wrong.txt"
    right.write_text(PROOF, encoding="utf-8-sig", newline="\r\n")
    wrong.write_text(PROOF.replace("≥", "≤"), encoding="utf-8")
    assert CliRunner().invoke(main, ["prove", "kl-nonneg", str(right)]).exit_code == 0
    done = CliRunner().invoke(main, ["prove", "kl-nonneg", str(right), str(wrong), "--json"])
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, first["file"], first["credit"], first["review"]) == (1, str(right), 1, False)
    assert [(step["line"], step["verdict"]) for step in second["steps"]][1] == (2, "refuted")


def test_an_unknown_problem_lists_the_known_ones(monkeypatch):
    monkeypatch.chdir(ROOT)
    done = CliRunner().invoke(main, ["prove", "kl", "README.md"])
    assert done.exit_code == 1
    assert "kl-nonneg" in done.output
