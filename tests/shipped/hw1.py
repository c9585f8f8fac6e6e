"""For each question: a right answer unlike the model's, then wrong ones. A pair is an edit of the right answer."""

ANSWERS = {
    "self-information": (
        r"""
        I(A) + I(B) = -log(P(A)) - log(P(B))
                    = -log(P(A) * P(B))
                    = -log(P(A ∩ B))    # independence
                    = I(A ∩ B)
        """,
        ("P(A) * P(B)", "P(A) + P(B)"),
        ("-log(P(A)) - log(P(B))", "-log(P(A)) + log(P(B))"),
    ),
    "entropy-zero": (
        r"""
        Suppose $p(x) \in \{0, 1\}$.
        $$p(x) \ln p(x) = 0$$
        $$H(p) = -\sum_x p(x) \ln p(x) = 0$$
        Conversely, suppose $H(p) = 0$.
        $$p(x) \le 1$$
        $$p(x) \ln p(x) \le 0$$
        $$\sum_x p(x) \ln p(x) = 0$$
        $$p(x) \ln p(x) = 0$$
        $$p(x) \in \{0, 1\}$$
        """,
        (r"$$p(x) \in \{0, 1\}$$", "$$p(x) = 1$$"),
        r"""
        Assume $H(p) = 0$.
        $$\log p(x) = 0$$
        $$p(x) \in \{0, 1\}$$
        """,
    ),
    "entropy-code": (
        """
        from scipy import special
        def entropy(p, base=2):
            return special.entr(p).sum() / np.log(base)
        """,
        ("special.entr(p)", "-(p * np.log(p))"),
        ("np.log(base)", "np.log(2)"),
        ("base=2", "base=np.e"),
    ),
    "huffman-code": (
        """
        def huffman_lengths(p):
            lengths, groups = np.zeros(len(p)), [[i] for i in reversed(range(len(p)))]
            while len(groups) > 1:
                groups.sort(key=lambda group: p[group].sum())
                groups[:2] = [groups[0] + groups[1]]
                lengths[groups[0]] += 1
            return lengths
        """,
        ("return lengths", "return np.ceil(-np.log2(p))"),
        ("return lengths", "return np.sort(lengths)"),
        ("return lengths", "return -np.log2(p)"),
    ),
    "kl-cross-entropy": (
        r"""
        \[ H(p,q) - H(p) = -\sum_a p(a) \log q(a) + \sum_a p(a) \log p(a) \]
        \[ = \sum_a p(a) (\log p(a) - \log q(a)) = \sum_a p(a) \log \frac{p(a)}{q(a)} = D_{KL}(p || q) \]
        """,
        (r"q(a) + \sum", r"q(a) - \sum"),
        (r"(\log p(a) - \log q(a))", r"(\log q(a) - \log p(a))"),
    ),
    "cross-entropy-code": (
        """
        from scipy import special
        def cross_entropy(p, q, base=2):
            return -special.xlogy(p, q).sum() / np.log(base)
        """,
        ("xlogy(p, q)", "xlogy(q, p)"),
        ("xlogy(p, q)", "xlogy(p, q + 1e-12)"),
        ("special.xlogy(p, q)", "(p * np.log(q))"),
    ),
    "kl-code": (
        """
        from scipy import special
        def kl_divergence(p, q, base=2):
            return special.rel_entr(p, q).sum() / np.log(base)
        """,
        ("rel_entr(p, q)", "rel_entr(q, p)"),
        ("rel_entr(p, q)", "rel_entr(p[q > 0], q[q > 0])"),
    ),
    "asymmetry": (
        "p_asym, q_asym = [1, 0], (0.5, 0.5)",
        "p_asym, q_asym = [0.3, 0.7], [0.7, 0.3]",
        "p_asym, q_asym = [1, 2], [3, 1]",
        "p_asym, q_asym = [1, 0], [0, 1]",
    ),
    "triangle": (
        "p_tri, q_tri, r_tri = [0.5, 0.3, 0.2], [0.4, 0.3, 0.3], [0.2, 0.3, 0.5]",
        "p_tri, q_tri, r_tri = [0.9, 0.1], [0.1, 0.9], [0.5, 0.5]",
        "p_tri, q_tri, r_tri = [0.9, 0.1], [0.9, 0.1], [0.1, 0.9]",
    ),
    "kl-metric": ("e and b", "A, B, E", "B, D, E", "E"),
    "mle-cross-entropy": (
        r"""
        \begin{align}
        -\frac1m \log \prod_j q(x_j) &= -\frac1m \sum_j \log q(x_j) \\
        &= -\frac1m \sum_j \sum_x \mathbb{1}[x_j = x] \log q(x) \\
        &= -\sum_x \hat p(x) \log q(x) = H(\hat p, q)
        \end{align}
        """,
        (r"\sum_j \log q(x_j)", r"\prod_j \log q(x_j)"),
        (r"-\sum_x \hat p(x)", r"-\frac1m \sum_x \hat p(x)"),
    ),
    "objectives": ("dca", "A, B, C, D", "A, C"),
    "log-softmax-code": (
        """
        def log_softmax(logits):
            return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
        """,
        ("np.logaddexp.reduce(logits, axis=-1, keepdims=True)", "np.log(np.exp(logits).sum(-1, keepdims=True))"),
        ("axis=-1", "axis=0"),
        """
        def log_softmax(logits):
            weights = np.exp(logits - logits.max(-1, keepdims=True))
            return np.log(weights / weights.sum(-1, keepdims=True))
        """,
    ),
    "loss-code": (
        """
        def cross_entropy_loss(logits, labels):
            return np.mean([np.logaddexp.reduce(z) - z[k] for z, k in zip(logits, labels)])
        """,
        ("np.mean", "np.sum"),
        ("np.logaddexp.reduce(z)", "np.log(np.exp(z).sum())"),
    ),
    "fisher": ("1/(1 - theta) + 1/theta", r"\theta (1 - \theta)", r"\frac{1}{\theta^2} + \frac{1}{(1-\theta)^2}"),
    "gain-code": (
        """
        def information_gain(feature, labels):
            def bits(*columns):
                p = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1] / len(labels)
                return -p @ np.log2(p)
            return bits(feature) + bits(labels) - bits(feature, labels)
        """,
        ("bits(feature) + bits(labels) - bits(feature, labels)", "bits(feature, labels) - bits(feature)"),
        ("np.log2", "np.log"),
    ),
    "ranking-code": (
        """
        def rank_features(features, labels):
            def nats(*columns):
                p = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1] / len(labels)
                return -p @ np.log(p)
            return np.argsort([nats(f) - nats(f, labels) for f in features.T])[::-1]
        """,
        ("[::-1]", ""),
        ("[::-1]", "[::-1].argsort()"),
    ),
    "exponential-entropy": (
        r"""
        $$H(f) = -\int_0^\infty f(x) \ln f(x) dx = \int_0^\infty f(x) (\ln \mu + x/\mu) dx$$
        $$= \ln \mu \int_0^\infty f(x) dx + \frac{1}{\mu} \int_0^\infty x f(x) dx = \ln(e \mu)$$
        """,
        (r"\ln(e \mu)", r"\ln \mu + \mu"),
        r"$$H(f) = -E[\ln f(x)] = E[-\ln \mu + x/\mu] = 1 - \ln \mu$$",
    ),
    "negative-entropy": ("1/3", "0.5", "1/e", "-1"),
}
