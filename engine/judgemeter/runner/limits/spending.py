"""What a command may still spend."""

from judgemeter.errors import SpecError
from judgemeter.providers.pricing import pricer
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.batches import BatchRecord
from judgemeter.store.replies import Replies
from judgemeter.store.shard import Shard


def check_prices_known(spec: Spec) -> None:
    for judge in resolve_judges(spec):
        if judge.settings.model and pricer(judge) is None:
            raise SpecError(
                f'{spec.place}: --max-cost needs a price, and that of "{judge.settings.model}" is unknown. '
                f"Under [judges.{judge.name}], add price = {{ input = ..., output = ... }} "
                "(USD a million tokens)."
            )


def budget_left(max_cost: float, shard: Shard, replies: Replies, batches: list[BatchRecord]) -> float:
    """Shards split what earlier runs left evenly, and each subtracts its own spending from its part."""
    spent = [(Shard.of_file(file.path.name), file.charged) for file in replies.files]
    spent += [(Shard.of_file(record.shard), record.held) for record in batches]
    earlier = sum(dollars for spender, dollars in spent if spender.count != shard.count)
    own = sum(dollars for spender, dollars in spent if spender == shard)
    return min((max_cost - earlier) / shard.count - own, max_cost - sum(dollars for _, dollars in spent))
