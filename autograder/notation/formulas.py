"""One formula, typed as an answer."""

import re

from autograder.notation import layout
from autograder.notation.errors import MAX_CHARACTERS, NotationError, place
from autograder.notation.expressions import Reader
from autograder.notation.lexer import tokenize
from autograder.notation.setting import Scope, Setting
from autograder.notation.tokens import REASON, Token, split
from autograder.terms.nodes import Term

_DELIMITERS = re.compile(r"\\[\[\]]|\\(?:begin|end)\{(?:equation|align|aligned|gather)\*?\}|\\\\|[.;](?=[\s$]*\Z)")


def read_formula(setting: Setting, text: str) -> Term:
    """The right side of `text`, if it has two."""
    try:
        return _read(setting, text)
    except NotationError as error:
        error.column = place(text, error.offset)[1]
        raise


def _read(setting: Setting, text: str) -> Term:
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"A formula may have {MAX_CHARACTERS:,} characters.", 0)
    tokens = tokenize(layout.blanked(_DELIMITERS, layout.without_comments(text)), setting.known)
    faults = [token for token in tokens if token.kind == "bad"]
    formula = split(split(tokens, (REASON,))[0], ("=", ":="))[-1] or faults
    scope = Scope(setting)
    term = scope.settle(Reader(scope, formula, Token("sign", "", tokens[-1].at if tokens else 0)).whole())
    scope.require_declared(term, "Use only the symbols of the question.")
    return term
