"""`judgemeter plan`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.blocks.text import Heading
from judgemeter.cli.common import BatchOption, JsonOption, SpecArgument, print_blocks, print_json

_MOST_SHOWN = 4000


def command(
    spec: SpecArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Leave out the calls that this run holds.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Plan for the first N items.")] = None,
    batch: BatchOption = False,
    latency: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a call is assumed to take.")
    ] = 2.0,
    output_tokens: Annotated[int, typer.Option(metavar="N", help="How long a reply is assumed to be.")] = 150,
    power: Annotated[
        float, typer.Option(metavar="P", help="The chance of passing to budget labels for.")
    ] = 0.8,
    true_recall: Annotated[
        float | None,
        typer.Option(metavar="R", help="The judge's true recall. Default: halfway from the bound to 1."),
    ] = None,
    kappa_width: Annotated[
        float, typer.Option(metavar="W", help="The width of kappa's interval to aim for.")
    ] = 0.2,
    prevalence: Annotated[
        float, typer.Option(metavar="P", help="The share of failures in the sample.")
    ] = 0.4,
    json: JsonOption = False,
) -> None:
    """Show calls, tokens, cost, time, label budgets and the first prompt, with no call."""
    from judgemeter.api.plan import plan
    from judgemeter.render.console import printable
    from judgemeter.render.plan import plan_blocks

    result = plan(
        spec,
        out=out,
        limit=limit,
        batch=batch,
        latency=latency,
        output_tokens=output_tokens,
        power=power,
        true_recall=true_recall,
        kappa_width=kappa_width,
        prevalence=prevalence,
    )
    if json:
        print_json(result)
        return
    print_blocks([*plan_blocks(result), *([Heading("First prompt")] if result.first_prompt else [])])
    # Printed directly, since blocks would collapse the prompt's white space.
    for message in result.first_prompt or ():
        text = _content_text(message.get("content"))
        more = f"\n[{len(text) - _MOST_SHOWN:,} more characters; --json has them]" * (len(text) > _MOST_SHOWN)
        print(printable(f"  [{message['role']}]\n{text[:_MOST_SHOWN]}{more}").replace("\n", "\n    "))


def _content_text(content: object) -> str:
    if isinstance(content, list):
        return "".join(map(_content_text, content))
    if isinstance(content, dict) and isinstance(image := content.get("image_url"), dict):
        return f"[image: {str(image.get('url'))[:200]}]"
    return str(content.get("text", content) if isinstance(content, dict) else content)
