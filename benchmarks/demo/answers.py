"""What simulated students write in hw2's other cells."""

RIGHT = {
    "convex-scalar": ("B, E, F", "b e f", "BEF", "F, E and B"),
    "convex-vector": ("A, C, D, F", "a, c, d, f", "(A) (C) (D) (F)"),
    "mutual-information-code": (
        """
        def mutual_information(joint):
            def entropy(p):
                return -np.sum(p[p > 0] * np.log2(p[p > 0]))
            return entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(joint)
        """,
        """
        def mutual_information(joint):
            px, py = joint.sum(axis=1), joint.sum(axis=0)
            return sum(p * np.log2(p / (px[x] * py[y])) for (x, y), p in np.ndenumerate(joint) if p)
        """,
    ),
    "averaging-code": (
        """
        def ensemble_losses(predictions, targets):
            def loss(y):
                return np.mean((y - targets) ** 2) / 2
            return [loss(predictions.mean(axis=0)), np.mean([loss(y) for y in predictions])]
        """,
    ),
    "adaboost-code": (
        """
        def reweight(weights, labels, predictions):
            wrong = labels != predictions
            return np.where(wrong, weights / weights[wrong].sum(), weights / weights[~wrong].sum()) / 2
        """,
        """
        def reweight(weights, labels, predictions):
            error = np.average(labels != predictions, weights=weights)
            return [w * (error / (1 - error)) ** (t * h / 2) for w, t, h in zip(weights, labels, predictions)]
        """,
    ),
}

WRONG = {
    "convex-scalar": ("A, B, E, F", "B", "B, E", "A, B, C, D, E, F"),
    "convex-vector": ("A, C, D", "A, C, D, E, F", "D, F", "B, C"),
    "mutual-information-code": (
        """
        def mutual_information(joint):
            return np.sum(joint * np.log2(joint / np.outer(joint.sum(1), joint.sum(0))))
        """,
        """
        def mutual_information(joint):
            return np.nansum(joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0))))
        """,
        """
        def mutual_information(joint):
            return np.nansum(joint * np.log2(joint / np.outer(joint.sum(0), joint.sum(1))))
        """,
    ),
    "averaging-code": (
        """
        def ensemble_losses(predictions, targets):
            return np.mean((predictions.mean(0) - targets) ** 2), np.mean((predictions - targets) ** 2)
        """,
        """
        def ensemble_losses(predictions, targets):
            return np.mean((predictions - targets) ** 2) / 2, np.mean((predictions.mean(0) - targets) ** 2) / 2
        """,
        """
        def ensemble_losses(predictions, targets)
            return np.mean((predictions.mean(0) - targets) ** 2) / 2
        """,
    ),
    "adaboost-code": (
        """
        def reweight(weights, labels, predictions):
            error = np.average(labels != predictions, weights=weights)
            return weights * np.exp(-np.log((1 - error) / error) * labels * predictions)
        """,
        """
        def reweight(weights, labels, predictions):
            error = np.mean(labels != predictions)
            return weights * np.exp(-np.log((1 - error) / error) / 2 * labels * predictions)
        """,
        """
        def reweight(weights, labels, predictions):
            wrong = labels != predictions
            return np.where(wrong, 0.5 / wrong.sum(), 0.5 / (~wrong).sum())
        """,
    ),
}

MEANINGS = (
    "Under the new weights $h_t$ is no better than guessing, so the next classifier has to be a different one.",
    "The mistakes now carry half of the weight. To beat 1/2, the next classifier must get some of them right.",
    "The old classifier would get a vote of 0 in the next round.",
    "It means that AdaBoost halves the error in each round.",
    "The error is 1/2.",
)
