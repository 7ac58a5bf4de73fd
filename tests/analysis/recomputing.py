"""Every number of a cell from its definition, one cell at a time, with pandas and SciPy alone."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon


def tally(frame, inside, question, codes, substantive, *, weighted, designed):
    """Shares, size, effective size and non-response of the rows `inside` a domain of `frame`."""
    answer = frame[question]
    asked = (frame["wt"] if weighted else 1.0) * (inside & answer.notna())
    weight = (asked * answer.isin(codes)).to_numpy()
    chose = answer.to_numpy()[:, None] == np.array(codes)
    shares = weight @ chose / weight.sum()
    residual = pd.DataFrame(weight[:, None] * (chose - shares) / weight.sum(), frame.index)
    variance = (residual**2).sum()
    if designed:
        totals = residual.groupby([frame["stratum"], frame["psu"]]).sum()
        variance = sum(len(own) * own.var() for _, own in totals.groupby(level=0))
    size = weight.sum() ** 2 / (weight**2).sum()
    if (chosen := shares > 0).sum() > 1:
        size = min(size, (chosen.sum() - 1) / (variance[chosen] / shares[chosen]).sum())
    nonresponse = 1 - asked[answer.isin(substantive)].sum() / asked.sum()
    return shares, np.count_nonzero(weight), size, nonresponse


def metrics(p, q, n1, n2, positions, conventions):
    """`positions` is as long as the scale, or None where the options have no order."""
    radius, published = conventions == "radius", conventions == "llm-survey-eval"
    seen = p + q > 0
    chi2 = stats.chi2_contingency([p[seen] * n1, q[seen] * n2], correction=radius)
    added = (1, 0.01) if published else (0.5, 0.5)
    tvd = np.abs(p - q).sum() / 2
    return {
        "tvd": tvd,
        "tvd_upper": min(1, tvd + stats.norm.ppf(0.95) * np.sqrt(1 / n1 + 1 / n2) / 2),
        "top_rank_match": _top_rank_match(p, q, round(n1), strict=radius),
        "rank_correlation": _rank_correlation(p, q, radius),
        "p_chi2": chi2.pvalue,
        "homogeneity": float(chi2.pvalue >= 0.05),
        "cramers_v": np.sqrt(chi2.statistic / (n1 + n2)),
        "jsd": jensenshannon(p, q) ** 2,
        "kl": stats.entropy(p * n1 + added[0], q * n2 + added[1]),
        "entropy_human": stats.entropy(p, base=2),
        "entropy_simulated": stats.entropy(q, base=2),
        **_along_scale(p, q, positions, conventions),
    }


def _top_rank_match(p, q, n, *, strict):
    low, high = stats.binom.ppf([[0.025], [0.975]], n, np.minimum(p, 1))
    top, leaders = high >= low[p.argmax()], np.isclose(q, q.max())
    return float((top == leaders).all() if strict and leaders.sum() > 1 else top[leaders].all())


def _rank_correlation(p, q, radius):
    x, y = (stats.rankdata(side.round(11), "dense" if radius else "average") for side in (p, q))
    if np.allclose(p, q):
        return 1.0
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0.0 if radius else 0.5
    return (np.corrcoef(x, y)[0, 1] + 1) / 2


def _along_scale(p, q, positions, conventions):
    found = dict.fromkeys(("msd", "wasserstein", "ks"), np.nan)
    if positions is not None:
        x, a, b = np.array(positions, dtype=float), p[: len(positions)], q[: len(positions)]
        a, b = a / a.sum(), b / b.sum()
        span = np.ptp(x[a + b > 0] if conventions == "llm-survey-eval" else x)
        found = {
            "msd": ((a - b) @ x / span) ** 2 if span else 0.0,
            "wasserstein": stats.wasserstein_distance(x, x, a, b),
            "ks": max(abs((a - b)[x <= step].sum()) for step in x),
        }
    if conventions == "misalignment":
        found["ks"] = np.abs(np.cumsum(p - q)).max()
    return found


def correlation(x, y, weight):
    both = x.notna() & y.notna()
    covariance = np.cov(x[both], y[both], aweights=weight[both])
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
