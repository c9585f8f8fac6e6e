"""First calls are slow: they fill caches and compile patterns. The warm parent makes them once, for all."""

import contextlib
import sys

from autograder.runner.inside.shell import NotebookShell

_EXERCISES = {
    "IPython": "def f(x):\n    return [x, 1.5, 'a']\nprint(f(1))\nf(2)\nassert not f(3), 'warm'",
    "autograder.check": "import autograder.check",
    "matplotlib.pyplot": (
        "import matplotlib.pyplot as plt\nplt.plot([0, 1], label='a')\nplt.legend()\nplt.title('a')\nplt.show()"
    ),
}


def exercise(shell: NotebookShell) -> None:
    for module, source in _EXERCISES.items():
        if module in sys.modules:
            with contextlib.suppress(Exception):
                shell.run_cell(source)
    shell.reset(new_session=False)
