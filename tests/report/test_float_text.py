import numpy as np

from mirrorpoll.report.float_text import float_texts


def test_every_float_is_written_as_python_writes_it():
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 2**63, 5000).view(np.float64)
    scaled = rng.normal(size=20_000) * 10.0 ** rng.integers(-8, 20, 20_000)
    edges = [0.0, -0.0, 1.0, 1e-4, 0.1 + 0.2, 1e16, np.inf, -np.inf, np.nan]
    values = np.concatenate([any_bits[np.isfinite(any_bits)], scaled, scaled.round(2), edges])
    assert float_texts(values).tolist() == [repr(value) for value in values.tolist()]
    assert float_texts(values[:0]).tolist() == []
