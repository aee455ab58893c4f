"""What a command may still spend."""

from collections import defaultdict
from pathlib import Path

from judgemeter.errors import SpecError
from judgemeter.providers.pricing import pricer
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.batches import BatchRecord
from judgemeter.store.replies import Replies
from judgemeter.store.shard import Shard
from judgemeter.store.writing.unsettled import read_unsettled


def check_prices_known(spec: Spec) -> None:
    for judge in resolve_judges(spec):
        if judge.settings.model and pricer(judge) is None:
            raise SpecError(
                f'{spec.place}: --max-cost needs a price, and that of "{judge.settings.model}" is unknown. '
                f"Under [judges.{judge.name}], add price = {{ input = ..., output = ... }} "
                "(USD a million tokens)."
            )


def budget_left(
    max_cost: float, shard: Shard, run: Path, replies: Replies, batches: list[BatchRecord]
) -> float:
    """Shards split what earlier runs left evenly, and each subtracts its own spending from its part."""
    spent = [(Shard.of_file(file.path.name), file.charged) for file in replies.files]
    spent += [(Shard.of_file(record.shard), record.held) for record in batches]
    spent += read_unsettled(run)
    by_shard: defaultdict[Shard, float] = defaultdict(float)
    for spender, dollars in spent:
        by_shard[spender] += dollars
    peers = {spender: dollars for spender, dollars in by_shard.items() if spender.count == shard.count}
    left = max_cost - sum(by_shard.values())
    part = (left + sum(peers.values())) / shard.count
    own = part - peers.get(shard, 0.0)
    # A shard that has spent more than its part leaves less for each of the others.
    overdrawn = sum(max(dollars - part, 0.0) for dollars in peers.values())
    return own * left / (left + overdrawn) if overdrawn and min(own, left) > 0 else min(own, left)
