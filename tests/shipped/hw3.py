"""For each question: a right answer unlike the model's, then wrong ones. A pair is an edit of the right answer."""

_FREQUENCIES = """
        from scipy import stats
        def counts(text):
            return np.array([text.count(c) for c in ALPHABET])
"""

ANSWERS = {
    "log-curvature": ("-u**(-2)", "1/u", "1/u^2"),
    "gibbs": (
        r"""
        \begin{align}
        -KL(p\|q) &= \sum_{x \in A} p(x) \ln \frac{q(x)}{p(x)} \\
        &\le \sum_{x \in A} p(x) \left(\frac{q(x)}{p(x)} - 1\right) \\
        &= \sum_{x \in A} q(x) - 1 \\
        &\le 0
        \end{align}
        """,
        (r"&\le 0", "&= 0"),
        (r"&\le \sum", r"&\ge \sum"),
    ),
    "gibbs-equality": (
        r"""
        If $p = q$:
        $$KL(p\|q) = \sum_x p(x) \ln \frac{p(x)}{p(x)} = 0$$
        Now suppose $KL(p\|q) = 0$.
        $$0 = \sum_{x \in A} p(x) \ln \frac{q(x)}{p(x)} \le \sum_{x \in A} (q(x) - p(x)) \le \sum_x q(x) - 1 = 0$$
        $$\sum_{x \in A} q(x) = 1$$
        $$\ln \frac{q(x)}{p(x)} = \frac{q(x)}{p(x)} - 1 \quad \text{for } x \in A$$
        $$\frac{q(x)}{p(x)} = 1 \quad \text{for } x \in A$$
        $$p(x) = q(x)$$
        """,
        r"""
        Assume $p = q$.
        $$KL(p\|q) = \sum_x p(x) \ln 1 = \sum_x p(x) = 0$$
        """,
        r"""
        Assume $KL(p\|q) = 0$.
        $$\ln \frac{p(x)}{q(x)} = 1$$
        $$p(x) = q(x)$$
        """,
    ),
    "log-bayes": ("ln pi(theta) = A - (Z - L)", "L + A", "L * A / Z"),
    "elbo-identity": (
        r"""
        \begin{align}
        KL(\beta\|\pi) &= \int \beta(\theta) \ln \frac{\beta(\theta) p(D)}{p(D|\theta) \alpha(\theta)} d\theta \\
        &= E_\beta\left[\ln \frac{\beta(\theta)}{\alpha(\theta)} - \ln p(D|\theta) + \ln p(D)\right] \\
        &= \int \beta(\theta) \ln \frac{\beta(\theta)}{\alpha(\theta)} d\theta
           - \int \beta(\theta) \ln p(D|\theta) d\theta + \ln p(D) \\
        &= KL(\beta\|\alpha) - E_\beta[\ln p(D|\theta)] + \ln p(D)
        \end{align}
        """,
        (r"+ \ln p(D)", r"- \ln p(D)"),
        (r"&= KL(\beta\|\alpha)", r"&= KL(\alpha\|\beta)"),
    ),
    "elbo": (
        r"""
        \begin{align}
        -\ln p(D) &= -\ln E_\beta\left[\frac{p(D|\theta) \alpha(\theta)}{\beta(\theta)}\right] \\
        &\le -E_\beta\left[\ln \frac{p(D|\theta) \alpha(\theta)}{\beta(\theta)}\right] && \text{Jensen} \\
        &= -E_\beta[\ln p(D|\theta)] + KL(\beta\|\alpha)
        \end{align}
        """,
        (r"&\le", r"&\ge"),
        (r"+ KL(\beta", r"- KL(\beta"),
    ),
    "gaussian-entropy": (
        r"""
        H(f) = -int f(x) ln(f(x)) dx
             = int f(x) * (ln(sigma * sqrt(2 pi)) + (x - mu)^2 / (2 sigma^2)) dx
             = ln(sigma * sqrt(2 pi)) + E[(x - mu)^2] / (2 sigma^2)
             = ln(sigma) + ln(2 pi)/2 + 1/2
        """,
        ("+ 1/2", "+ 1"),
        ("+ (x - mu)", "- (x - mu)"),
    ),
    "gaussian-entropy-d": (
        r"""
        \begin{align}
        H(f) &= \frac{d}{2} \ln(2\pi) + \frac12 \ln \det C + \frac12 E[(x-\mu)^T C^{-1} (x-\mu)] \\
        &= \frac{d}{2} \ln(2\pi) + \frac12 \ln \det C + \frac12 \sum_{i,j} (C^{-1})_{ij} E[(x_i-\mu_i)(x_j-\mu_j)] \\
        &= \frac{d}{2} \ln(2\pi) + \frac12 \ln \det C + \frac12 \sum_{i,j} (C^{-1})_{ij} C_{ij} \\
        &= \frac{d}{2} \ln(2\pi) + \frac12 \ln \det C + \frac{d}{2}
        \end{align}
        """,
        (r"+ \frac{d}{2}", r"+ \frac12"),
        (r"\frac{d}{2} \ln(2\pi)", r"\frac12 \ln(2\pi)"),
    ),
    "gaussian-entropy-code": (
        """
        from scipy import stats
        def gaussian_entropy(sigma):
            return stats.norm(scale=sigma).entropy()
        """,
        ("scale=sigma", "scale=sigma**0.5"),
        (".entropy()", ".entropy() - 0.5"),
    ),
    "gaussian-entropy-d-code": (
        """
        def gaussian_entropy_d(cov):
            return np.sum(np.log(2 * np.pi * np.e * np.linalg.eigvalsh(cov))) / 2
        """,
        ("np.linalg.eigvalsh", "np.diag"),
        ("np.linalg.eigvalsh", "np.linalg.det"),
        ("np.sum(np.log(", "np.log(np.prod("),
    ),
    "kl-split": ("-(a + h)", "h - a", "a - h"),
    "expected-log-prior": (
        r"-d \ln(\sigma \sqrt{2\pi}) - \frac{\operatorname{tr} C + \sum_j (m - \mu_j)^2}{2\sigma^2}",
        (r"\operatorname{tr} C + ", ""),
        (r"-d \ln", r"-\ln"),
    ),
    "gaussian-kl": (
        r"""
        $$E[(x_j - m)^2] = E[(x_j - \mu_j)^2] + 2 (\mu_j - m) E[x_j - \mu_j] + (\mu_j - m)^2 = C_{jj} + (\mu_j - m)^2$$
        $$S := \sum_j (C_{jj} + (\mu_j - m)^2)$$
        \begin{align}
        KL(\beta\|\alpha) &= E[\ln \beta(x)] - E[\ln \alpha(x)] \\
        &= -H(\beta) + \frac{d}{2} \ln(2\pi\sigma^2) + \frac{1}{2\sigma^2} \sum_j E[(x_j - m)^2] \\
        &= -\frac{d}{2} \ln(2\pi e) - \frac12 \ln \det C + \frac{d}{2} \ln(2\pi\sigma^2) + \frac{S}{2\sigma^2} \\
        &= d \ln \sigma - \frac12 \ln |C| - \frac{d}{2} + \frac{\mathrm{Tr}(C) + \sum_j (\mu_j - m)^2}{2\sigma^2}
        \end{align}
        """,
        (r"-H(\beta)", r"H(\beta)"),
        (r" - \frac{d}{2} +", " +"),
    ),
    "matched-kl": (r"\ln \frac{\sigma^d}{\sqrt{|C|}}", "0", r"\frac12 (d \ln \sigma^2 - \ln \det C - d)"),
    "gaussian-kl-code": (
        """
        def gaussian_kl(mu, cov, m, sigma):
            ratios = np.linalg.eigvalsh(cov) / sigma**2
            return np.sum(ratios - 1 - np.log(ratios) + (mu - m) ** 2 / sigma**2) / 2
        """,
        ("sigma**2", "sigma"),
        ("ratios - 1", "ratios"),
        ("np.linalg.eigvalsh", "np.diag"),
    ),
    "elbo-code": (
        """
        def normal_elbo(data, mean, sd):
            precision = len(data) + 1
            offset = mean - data.sum() / precision
            gap = (precision * (sd**2 + offset**2) - 1 - np.log(precision * sd**2)) / 2
            return log_evidence(data) - gap
        """,
        ("- gap", "- gap + len(data) * sd**2 / 2"),
        ("log_evidence(data) - gap", "gap - log_evidence(data)"),
    ),
    "tight-code": (
        """
        def best_normal(data):
            padded = np.append(data, 0)
            return np.array([padded.mean(), 1 / np.sqrt(len(padded))])
        """,
        ("np.sqrt(len(padded))", "len(padded)"),
        ("np.append(data, 0)", "data"),
    ),
    "char-entropy-code": (
        _FREQUENCIES
        + """
        def char_entropy(text):
            return stats.entropy(counts(text), base=2)
        """,
        (", base=2", ""),
        ("entropy(counts(text)", "entropy(counts(text)[:26]"),
    ),
    "text-cross-entropy-code": (
        """
        def text_cross_entropy(text, other):
            padded = other + ALPHABET
            return np.mean([-np.log2(padded.count(c) / len(padded)) for c in text])
        """,
        ("len(padded)", "len(other)"),
        ("other + ALPHABET", "other + ''.join(set(text + other))"),
    ),
    "text-kl-code": (
        _FREQUENCIES
        + """
        def text_kl(text, other):
            return stats.entropy(counts(text), counts(other) + 1, base=2)
        """,
        ("counts(text), counts(other) + 1", "counts(other) + 1, counts(text)"),
        ("counts(text), ", "counts(text) + 1, "),
    ),
    "pair-entropy-code": (
        """
        def pair_entropy(text):
            pairs = [text[i - 1] + text[i] for i in range(len(text))]
            return np.mean([-np.log2(pairs.count(pair) / len(pairs)) for pair in pairs])
        """,
        ("range(len(text))", "range(1, len(text))"),
        ("range(len(text))", "range(1, len(text), 2)"),
    ),
    "entropy-rate-code": (
        """
        from scipy import linalg, stats
        def entropy_rate(text):
            symbols, codes = np.unique(list(text), return_inverse=True)
            moves = np.zeros((len(symbols), len(symbols)))
            np.add.at(moves, (codes, np.roll(codes, -1)), 1)
            moves /= moves.sum(axis=1, keepdims=True)
            stationary = linalg.null_space(moves.T - np.eye(len(symbols)), rcond=1e-9)[:, 0]
            return np.average(stats.entropy(moves, base=2, axis=1), weights=stationary)
        """,
        (", weights=stationary", ""),
        ("base=2, ", ""),
    ),
    "book-entropy": ("4,0853", "2.832", "4.755"),
    "book-cross-entropy": ("4.40 bits", "4.085", "3.049"),
    "book-kl": ("3.137e-1", "0.217", "-0.314"),
    "book-pair-entropy": ("741/100", "8.171", "3.705"),
    "book-entropy-rate": ("3,3255", "3.705", "4.085"),
}
