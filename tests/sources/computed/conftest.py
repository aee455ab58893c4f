import json

import pytest

import judgemeter


class Study:
    """A spec in a folder. Its function judges copy their labels from the item, or from the entry."""

    def __init__(self, folder):
        self.folder = folder
        self.run = folder / "run"

    def write(self, name, rows):
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(self.folder / name)

    def people(self, rows):
        keys = ("item_id", "criterion", "label")
        return {
            "path": self.write("people.jsonl", [dict(zip(keys, r, strict=True), rater="ann") for r in rows])
        }

    def exported(self, name="labels.jsonl"):
        judgemeter.export(self.run, self.folder / name)
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
