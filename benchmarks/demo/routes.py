"""Ways to prove hw2's problems, and the slips that students make on the way.

A route has one step on a line, with `#` before a reason. `@` stands for a bound letter of the student's choice.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Route:
    remark: str
    steps: str
    slips: tuple[tuple[str, str], ...]  # Each replaces a piece of the steps, and so makes one of them false.


ROUTES = {
    "entropy-nonneg": (
        Route(
            "No term is negative.",
            r"""
            p(x) \le 1
            \log_2 \frac{1}{p(x)} \ge 0
            H(X) = \sum_@ p(@) \log_2 \frac{1}{p(@)}
            \ge 0
            """,
            ((r"p(x) \le 1", r"p(x) \ge 1"), (r"\frac{1}{p(x)} \ge 0", r"p(x) \ge 0")),
        ),
        Route(
            "Change to natural logarithms, and use the log bound.",
            r"""
            H(X) = -\frac{1}{\ln 2} \sum_@ p(@) \ln p(@)
            \ge \frac{1}{\ln 2} \sum_@ p(@) (1 - p(@)) # log bound
            \ge 0
            """,
            ((r"-\frac{1}{\ln 2} \sum", r"-\sum"), ("(1 - p(@))", "(1 + p(@))")),
        ),
        Route(
            "The logarithm is concave, and the squares add up to at most 1.",
            r"""
            H(X) = -\sum_@ p(@) \log_2 p(@)
            \ge -\log_2 \left(\sum_@ p(@)^2\right) # Jensen
            \ge -\log_2 \left(\sum_@ p(@)\right)
            = 0
            """,
            ((r"\ge -\log_2 \left(\sum_@ p(@)^2", r"\le -\log_2 \left(\sum_@ p(@)^2"),),
        ),
    ),
    "kl-nonneg": (
        Route(
            "The logarithm is concave.",
            r"""
            KL(p\|q) = -\sum_@ p(@) \log_2 \frac{q(@)}{p(@)}
            \ge -\log_2 \left(\sum_@ p(@) \frac{q(@)}{p(@)}\right) # Jensen
            = -\log_2 \left(\sum_@ q(@)\right)
            = 0
            """,
            ((r"\ge", r"\le"), (r"\ge", ">"), (r"= -\sum", r"= \sum")),
        ),
        Route(
            "Bound each logarithm by its tangent at 1.",
            r"""
            KL(p\|q) = -\frac{1}{\ln 2} \sum_@ p(@) \ln \frac{q(@)}{p(@)}
            \ge -\frac{1}{\ln 2} \sum_@ p(@) \left(\frac{q(@)}{p(@)} - 1\right) # log bound
            = \frac{1}{\ln 2} \left(\sum_@ p(@) - \sum_@ q(@)\right)
            = 0
            """,
            ((r"\frac{1}{\ln 2} ", ""), (r"\ge", r"\le")),
        ),
        Route(
            "It is easier to show that minus the divergence is at most 0.",
            r"""
            -KL(p\|q) = \mathbb{E}_p\left[\log_2 \frac{q(x)}{p(x)}\right]
            \le \log_2 \mathbb{E}_p\left[\frac{q(x)}{p(x)}\right] # Jensen
            = \log_2 \left(\sum_@ q(@)\right)
            = 0
            """,
            ((r"\le \log", r"\ge \log"), (r"\log_2 \frac{q(x)}{p(x)}", r"\log_2 \frac{p(x)}{q(x)}")),
        ),
    ),
    "mutual-information": (
        Route(
            "Write both entropies as sums over the joint distribution.",
            r"""
            I(Y;X) = -\sum_y p(y) \log p(y) + \sum_{x,y} p(x,y) \log p(y \mid x)
            = -\sum_{x,y} p(x,y) \log p(y) + \sum_{x,y} p(x,y) \log p(y \mid x) # marginal
            = \sum_{x,y} p(x,y) \log \frac{p(y \mid x)}{p(y)}
            = \sum_{x,y} p(x,y) \log \frac{p(x,y)}{p(x) p(y)}
            = KL(p(x,y) \| p(x) p(y))
            """,
            (
                (r"p(y) + \sum", r"p(y) - \sum"),
                (r"\log \frac{p(y \mid x)}{p(y)}", r"\frac{\log p(y \mid x)}{\log p(y)}"),
            ),
        ),
        Route(
            "Start from the divergence.",
            r"""
            KL(p(x,y) \| p(x) p(y)) = \sum_x \sum_y p(x,y) \log \frac{p(x) p(y \mid x)}{p(x) p(y)}
            = \sum_x \sum_y p(x,y) \log p(y \mid x) - \sum_x \sum_y p(x,y) \log p(y)
            = -H(Y \mid X) - \sum_y p(y) \log p(y) # sum over x first
            = H(Y) - H(Y \mid X)
            = I(Y;X)
            """,
            ((r"p(x) p(y \mid x)", r"p(x) p(x \mid y)"), (r"= -H(Y \mid X)", r"= H(Y \mid X)")),
        ),
    ),
    "averaging": (
        Route(
            "Squaring is convex.",
            r"""
            L(\bar h(x), t) = \frac{1}{2} \left(\frac{1}{m} \sum_@ (h_@(x) - t)\right)^2
            \le \frac{1}{2m} \sum_@ (h_@(x) - t)^2 # Jensen
            = \frac{1}{m} \sum_@ L(h_@(x), t)
            """,
            ((r"\le \frac", r"\ge \frac"), (r"\le \frac{1}{2m}", r"= \frac{1}{2m^2}")),
        ),
        Route(
            "Expand the square. Only its first term needs an inequality.",
            r"""
            \frac{1}{m} \sum_@ L(h_@(x), t) = \frac{1}{2m} \sum_@ h_@(x)^2 - t \bar h(x) + \frac{t^2}{2}
            \ge \frac{1}{2} \bar h(x)^2 - t \bar h(x) + \frac{t^2}{2} # Jensen
            = L(\bar h(x), t)
            """,
            ((r"\frac{t^2}{2}", r"\frac{t^2}{2m}"), (r"\ge", "=")),
        ),
        Route(
            "The two sides differ by half the variance of the predictions.",
            r"""
            V := \frac{1}{m} \sum_@ (h_@(x) - \bar h(x))^2
            \frac{1}{m} \sum_@ L(h_@(x), t) = \frac{1}{2m} \sum_@ (h_@(x) - \bar h(x) + \bar h(x) - t)^2
            = \frac{V}{2} + \frac{1}{2} (\bar h(x) - t)^2 # the deviations add up to 0
            \ge L(\bar h(x), t)
            """,
            ((r"\frac{V}{2}", "V"),),
        ),
    ),
    "adaboost": (
        Route(
            "Weigh the mistakes and the rest apart.",
            r"""
            A := \sum_{@ \in E} w_@
            B := \sum_{@ \in E^c} w_@
            \alpha_t = \frac{1}{2} \ln \frac{B}{A}
            \mathrm{err}'_t = \frac{A e^{\alpha_t}}{A e^{\alpha_t} + B e^{-\alpha_t}}
            = \frac{\sqrt{A B}}{\sqrt{A B} + \sqrt{A B}}
            = \frac{1}{2}
            """,
            ((r"\frac{B}{A}", r"\frac{A}{B}"), (r"B e^{-\alpha_t}", r"B e^{\alpha_t}")),
        ),
        Route(
            "After the update, both groups have the same weight.",
            r"""
            W := \sum_@ w_@
            \sum_{@ \in E} w'_@ = e^{\alpha_t} W \mathrm{err}_t
            = W \sqrt{\mathrm{err}_t (1 - \mathrm{err}_t)}
            \sum_{@ \in E^c} w'_@ = e^{-\alpha_t} W (1 - \mathrm{err}_t)
            = W \sqrt{\mathrm{err}_t (1 - \mathrm{err}_t)}
            \mathrm{err}'_t = \frac{\sum_{@ \in E} w'_@}{\sum_{@ \in E} w'_@ + \sum_{@ \in E^c} w'_@}
            = \frac{1}{2}
            """,
            ((r"W \sqrt", r"\sqrt"), (r"e^{\alpha_t} W", r"e^{2 \alpha_t} W")),
        ),
    ),
}

BOUND_LETTERS = {
    "entropy-nonneg": "xxazk",
    "kl-nonneg": "xxazk",
    "mutual-information": "x",
    "averaging": "iijk",
    "adaboost": "iijk",
}

SPELLINGS = {
    "KL(": (r"\mathrm{KL}(", r"D_{KL}(", r"\text{KL}(", r"D_{\mathrm{KL}}("),
    r"\|": ("||", r"\Vert ", r"\parallel "),
    r" \mid ": ("|",),
    r"\ge ": (r"\geq ",),
    r"\le ": (r"\leq ",),
    r"\log_2": (r"\log",),
    r"\frac{1}{2}": (r"\frac12", r"\tfrac{1}{2}"),
    r"\frac": (r"\dfrac",),
    r"\bar h": (r"\bar{h}", r"\overline{h}"),
    r"\mathrm{err}": (r"\text{err}", "err"),
    r"\in E^c": (r"\notin E",),
    r"\mathbb{E}": ("E",),
}
