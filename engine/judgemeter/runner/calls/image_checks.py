"""Checks each prompt's images against its judges' hosts before any call, and notes which files were shown."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.judging.parts import Prompt, ready_images
from judgemeter.judging.prompt import Prompter
from judgemeter.judging.rich.images import Image
from judgemeter.providers.image_rules import (
    UNKNOWN_FEWEST,
    UNKNOWN_MOST,
    ImageLimits,
    image_limits,
    squares,
    token_rule,
)
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.spec.resolved import ResolvedJudge

_MANY = 20


class ImageChecks:
    def __init__(self, judges: Sequence[ResolvedJudge], *, planning: bool) -> None:
        self._judges = [(judge, image_limits(judge)) for judge in judges if judge.settings.model]
        self._planning = planning
        self._shown_to: dict[str, str] = {}
        self._url_notices: dict[str, Notice] = {}
        self._files: dict[tuple[str | None, str], str] = {}

    def see(self, item_id: str, prompter: Prompter, prompt: Prompt) -> bool:
        """Whether the prompt has an image. Raises InputError for one that a host would refuse.

        Images in the user's own messages are left for the host to judge.
        """
        own = [part for _, part in prompt if isinstance(part, Image)]
        images = own + [image for image, _ in ready_images(prompt)]
        if not images:
            return False
        for place, image in enumerate(own):
            if image.file:
                self._files[item_id if place >= len(prompter.example_images) else None, image.named] = (
                    image.sha256
                )
        for judge, limits in self._judges:
            if judge.rubric != prompter.rubric:
                continue
            self._shown_to[judge.name] = judge.settings.model or ""
            if problem := next(_problems(own, limits, f"the host of {judge.name}"), None):
                raise InputError(problem)
            if not limits.takes_urls and (url := next((i for i in images if i.is_on_the_web), None)):
                message = (
                    f"The host of {judge.name} takes no image by its URL, such as {url}, and judgemeter "
                    "never fetches one. Download the images and give their paths."
                )
                if url in own and not self._planning:
                    raise InputError(message)
                self._url_notices.setdefault(judge.name, Notice("image_url_refused", message))
        return True

    def warnings(self) -> Iterator[Notice]:
        yield from self._url_notices.values()
        unknown = [name for name, model in self._shown_to.items() if not token_rule(model).is_known]
        if unknown and self._planning:
            yield Notice(
                "image_tokens_bounded",
                f"No rule for an image's tokens is known for {listed(unknown)}, so a bound is used: a token "
                f"for each square of 28 pixels, at least {UNKNOWN_FEWEST:,} and at most {UNKNOWN_MOST:,} an "
                "image. `bench` measures the real count.",
            )

    def table(self) -> pa.Table | None:
        """Each item's image files, as paths from the spec's folder. An example's file has no item."""
        if not self._files:
            return None
        ids, paths = zip(*self._files, strict=True)
        columns = {"item_id": ids, "path": paths, "sha256": self._files.values()}
        return pa.table({name: pa.array(list(values), pa.string()) for name, values in columns.items()})


def _problems(images: Sequence[Image], limits: ImageLimits, host: str) -> Iterator[str]:
    side = limits.side_among_many if len(images) > _MANY else limits.side
    for image in images:
        name = f'the image "{image}"'
        if image.is_on_the_web:
            continue
        if image.media_type not in limits.types:
            yield f"{name} is {image.media_type}, which {host} does not take. Convert it to PNG or JPEG."
        if image.sent_bytes > limits.bytes_each:
            most = limits.bytes_each * 3 / 4e6
            yield f"{name} has {image.size / 1e6:.1f} MB, and {host} takes {most:.1f} MB. Shrink it."
        if max(image.width, image.height) > side or squares(image.width, image.height, 32) > limits.patches:
            yield f"{name} has {image.width:,} by {image.height:,} pixels, too large for {host}. Shrink it."
    if len(images) > limits.images:
        yield f"the prompt has {len(images):,} images, and {host} takes {limits.images:,}. Show fewer."
    if (total := sum(image.sent_bytes for image in images)) > limits.bytes_in_all:
        yield (
            f"the prompt's images, such as {images[0]}, take {total / 1e6:.1f} MB when encoded, and the "
            f"limit at {host} is {limits.bytes_in_all / 1e6:.0f} MB a request. Make them smaller."
        )
