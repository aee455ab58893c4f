import json

import judgemeter
from judgemeter.store import label_rows
from judgemeter.store.reader import export_tables
from tests.runner.rig import completion, items, response, scripted, spec, truth


def test_an_export_comes_in_parts_of_bounded_size_and_in_item_order(tmp_path, monkeypatch):
    def long_reply(request):
        verdict = {"rationale": f"{request.number:04}" * 500, "verdict": truth(request.number)}
        return response(completion(json.dumps(verdict)))

    with scripted(long_reply) as server:
        judgemeter.run(spec(server.base_url), tmp_path / "run", items=items(60), limit=50)
    monkeypatch.setattr(label_rows, "_READ_BYTES", 50_000)
    monkeypatch.setattr(label_rows, "_WRITTEN_BYTES", 20_000)
    parts = list(export_tables(label_rows.StoredRun(tmp_path / "run")))
    assert max(part.nbytes for part in parts) < 30_000
    rows = [(row["item_id"], row["label"], row["rationale"]) for part in parts for row in part.to_pylist()]
    assert rows[:50] == [(f"i{n}", truth(n), f"{n:04}" * 500) for n in range(50)]
    assert rows[50:] == [(f"i{n}", None, None) for n in range(50, 60)]
