"""Writes a label file of a given shape, from simulated judges and simulated people.

python -m benchmarks.simulated_labels PATH SHAPE_AS_JSON
"""

import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shape:
    items: int = 20_000
    judges: int = 3
    people: int = 2
    # Two of the people label each of this many items.
    labelled: int = 2_000
    labels: int = 5
    # Whether the labels are the numbers from 0, and not words.
    ordered: bool = False
    criteria: int = 1
    trials: int = 1
    strata: int = 0
    clusters: int = 0
    # Whether each item has a design weight of its own.
    weighted: bool = False
    # Whether the file says who is a person. If it does not, every rater counts as a judge.
    kinds: bool = True

    @property
    def rows(self) -> int:
        return self.criteria * (self.items * self.judges * self.trials + 2 * self.labelled)

    def arguments(self, folder: Path) -> list[str]:
        """Writes the file, and returns what `report` needs to read it."""
        path = folder / f"{'-'.join(map(str, asdict(self).values()))}.parquet"
        if not path.exists():
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-m", __spec__.name, path, json.dumps(asdict(self))], check=True)
        return [
            str(path),
            *("--labels", ",".join(self.names)) * self.ordered,
            *("--flag", self.names[0], "--sampled", "random"),
            *("--stratum", "topic") * bool(self.strata),
            *("--cluster", "group") * bool(self.clusters),
            *("--sample-weight", "weight") * self.weighted,
        ]

    @property
    def names(self) -> list[str]:
        return [f"{'' if self.ordered else 'label-'}{n}" for n in range(self.labels)]


def write(path: Path, shape: Shape) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng, size = np.random.default_rng(0), shape.items
    fields = {"item_id": [f"episode-{i:07d}" for i in range(size)]}
    for name, count in (("topic", shape.strata), ("group", shape.clusters)):
        if count:
            fields[name] = [f"{name}-{n}" for n in rng.integers(0, count, size)]
    if shape.weighted:
        fields["weight"] = rng.lognormal(0, 0.5, size).tolist()
    items, tables = pa.table(fields), []

    def add(
        criterion: int, kind: str, rows: np.ndarray, raters: np.ndarray, error: float, trial: int
    ) -> None:
        if shape.ordered:
            said = np.rint(rng.normal(truth[rows], error * shape.labels / 2)).clip(0, shape.labels - 1)
        else:
            said = np.where(
                rng.random(len(rows)) < error, rng.integers(0, shape.labels, len(rows)), truth[rows]
            )
        names = pa.array([f"{'person' if kind == 'human' else 'judge'}-{n}" for n in range(raters.max() + 1)])
        same = {
            "rater_kind": kind if shape.kinds else "llm",
            "criterion": f"criterion-{criterion}",
            "trial": trial,
        }
        columns = {"rater": names.take(raters), "label": pa.array(shape.names).take(said.astype(int))}
        columns |= {name: pa.repeat(value, len(rows)) for name, value in same.items()}
        tables.append(pa.table({name: items[name].take(rows) for name in fields} | columns))

    for criterion in range(shape.criteria):
        truth = rng.integers(0, shape.labels, size)
        for third in range(min(shape.judges, 3)):
            judges = np.arange(third, shape.judges, 3)
            for trial in range(1, shape.trials + 1):
                rows = np.tile(np.arange(size), len(judges))
                add(criterion, "llm", rows, judges.repeat(size), 0.1 * (third + 1), trial)
        for seat in range(2 if shape.labelled else 0):
            rows = np.arange(shape.labelled)
            add(criterion, "human", rows, (rows + seat) % shape.people, 0.08, 1)
    pq.write_table(pa.concat_tables(tables), path)


if __name__ == "__main__":
    write(Path(sys.argv[1]), Shape(**json.loads(sys.argv[2])))
