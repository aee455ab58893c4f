"""Carries out `plan`: estimates the tokens, cost and time of the calls that a run would make."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from judgemeter.errors import SpecError
from judgemeter.providers.wire import Usage
from judgemeter.results.notice import Notice
from judgemeter.results.plan import JudgePlan, KappaBudget, LabelBudget, Plan, ProviderPlan
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.calls.wording import settle_wording
from judgemeter.runner.limits.image_load import text_size
from judgemeter.runner.limits.scopes import concurrency_of, streams_of
from judgemeter.runner.limits.throttle import HEADROOM
from judgemeter.runner.limits.tokens import BYTES_A_TOKEN, counted
from judgemeter.runner.loop import run_blocking
from judgemeter.runner.options import Options
from judgemeter.runner.record.describe import manifest_of
from judgemeter.runner.schedule.schedule import Schedule
from judgemeter.runner.send.api_keys import ApiKey, read_api_keys
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.sources.label_files.people import read_humans
from judgemeter.spec.model import Spec
from judgemeter.spec.panels import later_judges
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.reader import is_run
from judgemeter.tables.formats.records import TableLike

BATCH_SECONDS = 24 * 3600.0
# Prices can depend on a prompt's size, so this many calls, spread evenly by size, are priced one by one.
_PRICED = 2000


def forecast(
    spec: Spec,
    items: TableLike | None,
    out: Path | None,
    options: Options,
    latency: float,
    output_tokens: int,
    label_budgets: list[LabelBudget],
    kappa_budget: KappaBudget,
) -> Plan:
    spec, wording_notices = settle_wording(spec, out)
    intake = Intake(spec, items, "plan", strict=out is None or not is_run(out))
    check_judges(spec, batch=options.batch)
    with closing(Calls(spec, None)) as calls:
        run_blocking(partial(intake.read, calls))
        people = read_humans(spec).labels if later_judges(spec.panels.values()) else None
        schedule = Schedule(spec, calls, options, out, manifest_of(spec), people)
        needed, most, uncertain = schedule.forecast()
        pending = schedule.stored.unanswered(needed)
        estimator = _Estimator(spec, calls, pending, output_tokens, batch=options.batch)
        if len(most) > len(needed):
            at_most = _Estimator(
                spec, calls, schedule.stored.unanswered(most), output_tokens, batch=options.batch
            )
            for name, own in at_most.judges.items():
                estimator.judges[name] = replace(estimator.judges[name], cost_at_most=own.cost_at_most)
        first_prompt = estimator.first_prompt()
    judges, providers = estimator.judges.values(), estimator.providers(latency)
    warnings = [*intake.warnings, *estimator.warnings(), *uncertain]
    warnings += wording_notices
    for lane in providers:
        try:
            read_api_keys(spec, [lane])
        except SpecError as error:
            warnings.append(Notice("key_unset", str(error)))
    costs = [judge.cost for judge in judges]
    seconds = max((provider.seconds for provider in providers.values()), default=0.0)
    return Plan(
        items=len(schedule.items),
        human_review=int((~calls.asked[schedule.items]).sum()),
        calls=len(pending),
        done=len(needed) - len(pending),
        input_tokens=sum(judge.input_tokens for judge in judges),
        output_tokens=sum(judge.output_tokens for judge in judges),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
        seconds=BATCH_SECONDS if options.batch and providers else seconds,
        batch=options.batch,
        latency=latency,
        judges=estimator.judges,
        providers={} if options.batch else providers,
        label_budgets=label_budgets,
        kappa_budget=kappa_budget,
        warnings=warnings,
        first_prompt=first_prompt,
    )


class _Estimator:
    def __init__(
        self, spec: Spec, calls: Calls, numbers: Numbers, output_tokens: int, *, batch: bool
    ) -> None:
        self._spec, self._calls, self._numbers, self._output = spec, calls, numbers, output_tokens
        self._models = {
            j.name: ModelJudge(j, ApiKey(), batch=batch) for j in resolve_judges(spec) if j.settings.model
        }
        self.judges = {name: self._judge(name) for name in spec.judges}

    def first_prompt(self) -> list[dict[str, object]] | None:
        everything = self._calls.of_items(np.arange(len(self._calls.ids)))
        call = next(self._calls.read(self._calls.by_judges(everything, list(self._models))), None)
        return call and self._models[call.judge].messages(call.prompt)

    def _judge(self, name: str) -> JudgePlan:
        numbers = self._calls.by_judges(self._numbers, [name])
        judge = self._models.get(name)
        if judge is None or not len(numbers):
            return JudgePlan(len(numbers), 0, 0, *[None if len(numbers) else 0.0] * 2)
        if self._calls.shows_images:
            sizes = np.array([text_size(judge.outline(call.prompt)) for call in self._calls.read(numbers)])
        else:
            sizes = self._calls.sizes_of(numbers)
            # The rest of the request, mainly the schema, is billed as input too.
            sizes = sizes + len(judge.outline(next(self._calls.read(numbers)).prompt)) - sizes[0]
        tokens = np.sort(sizes) // BYTES_A_TOKEN
        cap = judge.endpoint.output_cap
        output = min(self._output, cap or self._output)
        some = tokens[np.linspace(0, len(tokens) - 1, min(len(tokens), _PRICED)).astype(int)].tolist()

        def cost(output: int | None) -> float | None:
            if judge.pricer is None or output is None:
                return None
            return sum(judge.estimate(Usage(size, output)) for size in some) / len(some) * len(numbers)

        return JudgePlan(len(numbers), int(tokens.sum()), output * len(numbers), cost(output), cost(cap))

    def providers(self, latency: float) -> dict[str, ProviderPlan]:
        plans = {}
        for lane, judges in lanes_of(self._spec).items():
            if count := sum(self.judges[judge].calls for judge in judges):
                seconds = self._seconds(lane, judges, count, latency)
                limit = max(seconds, key=seconds.__getitem__)
                plans[lane] = ProviderPlan(count, max(seconds[limit], latency), limit)
        return plans

    def _seconds(self, lane: str, judges: list[str], count: int, latency: float) -> dict[str, float]:
        provider = self._spec.providers.get(lane)
        if provider is None:
            return {"concurrency": count * latency / self._spec.judges[judges[0]].concurrency}
        streams = [judges] if provider.concurrency else streams_of(self._spec, {lane: judges}).values()
        longest = max(sum(self.judges[judge].calls for judge in stream) for stream in streams)
        seconds = {"concurrency": longest * latency / concurrency_of(provider)}
        if provider.rpm:
            seconds["rpm"] = 60 * count / (provider.rpm * HEADROOM)
        if provider.tpm:
            tokens = 0
            for name in judges:
                plan, cap = self.judges[name], self._models[name].endpoint.output_cap
                usage = Usage(plan.input_tokens, plan.output_tokens)
                tokens += counted(provider.token_accounting, usage, cap and cap * plan.calls)
            seconds["tpm"] = 60 * tokens / (provider.tpm * HEADROOM)
        return seconds

    def warnings(self) -> Iterator[Notice]:
        for name, judge in self._models.items():
            if judge.pricer is None:
                remedy = f"Add price = {{ input = ..., output = ... }} under [judges.{name}]."
                yield Notice(
                    "price_unknown", f"The price of {self._spec.judges[name].model} is unknown. {remedy}"
                )
