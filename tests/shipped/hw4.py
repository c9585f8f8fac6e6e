"""For each question but the quiz's: a right answer unlike the model's, then wrong ones, or edits of it."""

ANSWERS = {
    "kl-uniform": (
        """
        KL(q||u) = sum_x q(x) log(q(x)) - sum_x q(x) log(u(x))
                 = -H(q) - log(1/N) * sum_x q(x)
                 = log(N) - H(q)
        """,
        ("log(1/N)", "log(N)"),
        ("= -H(q)", "= H(q)"),
    ),
    "softmax-bound": (
        r"""
        \begin{align}
        \sum_i q_i z_i + \tau H(q) &= \tau \sum_i q_i \log \frac{e^{z_i/\tau}}{q_i} \\
        &\le \tau \log \sum_i q_i \frac{e^{z_i/\tau}}{q_i} && \text{Jensen} \\
        &= \tau \log Z
        \end{align}
        """,
        (r"&\le", r"&\ge"),
        (r"e^{z_i/\tau}", "e^{z_i}"),
    ),
    "log-partition": (
        r"""
        \begin{align}
        \frac{d^2}{d\lambda^2} \log Z(\lambda)
        &= \frac{d}{d\lambda} \frac{\sum_x m(x) f(x) e^{\lambda f(x)}}{Z(\lambda)} \\
        &= \frac{\sum_x m(x) f(x)^2 e^{\lambda f(x)}}{Z(\lambda)}
           - \frac{\left(\sum_x m(x) f(x) e^{\lambda f(x)}\right)^2}{Z(\lambda)^2} \\
        &= \sum_x q(x) f(x)^2 - \left(\sum_x q(x) f(x)\right)^2 \\
        &= E_q[f(x)^2] - E_q[f(x)]^2
        \end{align}
        """,
        (r"- \frac{\left", r"+ \frac{\left"),
        (r"{Z(\lambda)^2}", r"{Z(\lambda)}"),
    ),
    "softmax-code": (
        """
        def softmax(logits, tau):
            return np.exp(logits / tau - np.logaddexp.reduce(logits / tau)).tolist()
        """,
        ("/ tau", "* tau"),
        ("np.logaddexp.reduce(logits / tau)", "np.log(np.exp(logits / tau).sum())"),
    ),
    "die-code": (
        """
        def maxent_die(mean):
            faces, low, high = np.arange(1, 7), -20, 20
            for _ in range(40):
                middle = (low + high) / 2
                p = np.exp(middle * faces) / np.exp(middle * faces).sum()
                low, high = (middle, high) if p @ faces < mean else (low, middle)
            return p
        """,
        ("-20, 20", "0, 20"),
        ("-20, 20", "-5, 5"),
        ("return p", "return 1 / 6 + (mean - 3.5) * (faces - 3.5) / 17.5"),
    ),
    "policy-code": (
        """
        def gibbs_policy(reference, rewards, beta):
            weights = reference * np.exp((rewards - rewards.max()) / beta)
            return weights / weights.sum()
        """,
        ("/ beta", "* beta"),
        (" - rewards.max()", ""),
        ("reference * ", "(reference + 1e-12) * "),
    ),
    "die-entropy": ("2,33", "1.614", "2.585"),
    "policy-probability": ("3/8", "0.665", "0.739"),
    "softmax-probability": ("13/15", "0.665", "0.506"),
    "soft-maximum": ("2,07", "4.143", "2"),
}
