import numpy as np

import judgemeter
from judgemeter.runner.schedule.weighted_rate import weighted_interval
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import spec


def test_the_weighted_interval_holds_at_every_look():
    draw = np.random.default_rng(0)
    weights = np.repeat([1.0, 9.0], 500)
    hits = (draw.random(1000) < np.repeat([0.8, 0.05], 500)).astype(float)
    truth, misses = np.average(hits, weights=weights), 0
    for _ in range(60):
        order = draw.permutation(1000)
        looks = [weighted_interval(hits[order[:n]], weights[order[:n]], 1000, 9) for n in (50, 200, 600)]
        misses += any(not low <= truth <= high for low, high in looks)
        assert looks[-1][1] - looks[-1][0] < 0.12
    assert misses <= 3


def test_an_early_stop_bounds_the_weighted_rate(tmp_path):
    # Half of the items fail, and they stand for a tenth of the population.
    rows = [
        {"item_id": f"i{i}", "text": f"{i} [truth {label}]", "sample_weight": weight}
        for i, (label, weight) in enumerate([("fail", 1), ("pass", 9)] * 500)
    ]
    with serve(SimConfig()) as server:
        stopped = judgemeter.run(spec(server.base_url), tmp_path / "run", items=rows, until_width=0.15)
    low, high = stopped.early_stop.intervals["a"]["verdict"]
    assert low < 0.1 < high <= low + 0.15
    assert stopped.sent < 1000
