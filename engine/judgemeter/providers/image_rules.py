"""What a host accepts as an image, and how many tokens a model counts for one."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from judgemeter.spec.resolved import ResolvedJudge

# Where no rule is known: a token for each square of 28 pixels, but within these limits.
UNKNOWN_FEWEST, UNKNOWN_MOST = 4096, 16_384
# The side that is assumed for an image of unknown size. Every rule has reached its maximum there.
_LARGE = 8192
_COMMON = ("image/png", "image/jpeg", "image/webp")


class ImageLimits(NamedTuple):
    types: tuple[str, ...] = (*_COMMON, "image/gif")
    # Sizes are those of the base64 text.
    bytes_each: float = 20e6 * 4 / 3
    bytes_in_all: float = math.inf
    images: float = math.inf
    side: float = math.inf
    # The longest side in a request with more than 20 images.
    side_among_many: float = math.inf
    # Squares of 32 pixels.
    patches: float = math.inf
    takes_urls: bool = True


class TokenRule(NamedTuple):
    of_size: Callable[[int, int], int]
    # How many times the count a host may bill, where the count is only typical.
    margin: int = 1
    is_known: bool = True

    def tokens(self, width: int, height: int) -> int:
        """An image of unknown size, with sides of 0, counts as the dearest of a square and a long strip."""
        if width and height:
            return self.of_size(width, height)
        return max(self.of_size(_LARGE, _LARGE), self.of_size(_LARGE, _LARGE * 3 // 8))


def image_limits(judge: ResolvedJudge) -> ImageLimits:
    provider, model = judge.provider, judge.settings.model or ""
    address = urlsplit(provider.base_url)
    host, preset = address.hostname or "", provider.preset or ""
    on_bedrock = "bedrock" in preset or host.startswith("bedrock-")
    on_vertex = "vertex" in preset or "aiplatform." in host
    if preset in ("ollama", "llamacpp", "vllm") or address.port == 11434:
        return ImageLimits(takes_urls=preset != "ollama" and address.port != 11434)
    if provider.api == "anthropic" or "claude" in model:
        own = ImageLimits(bytes_each=10 << 20, bytes_in_all=32e6, images=600, side=8000, side_among_many=2000)
        return own._replace(bytes_each=5 << 20, takes_urls=False) if on_bedrock or on_vertex else own
    if provider.api == "gemini":
        return ImageLimits((*_COMMON, "image/heic", "image/heif"), bytes_in_all=20e6, images=3600)
    if provider.api == "azure":
        return ImageLimits(images=50)
    if host == "api.openai.com" or preset in ("openai", "responses"):
        patches = 30_000 if re.match(r"gpt-(5\.6|6-astra)", model) else math.inf
        return ImageLimits(bytes_each=math.inf, bytes_in_all=512e6, images=1500, patches=patches)
    return ImageLimits(takes_urls=not on_bedrock)


def token_rule(model: str) -> TokenRule:
    """The rule goes by the model's name, so it also holds behind a gateway."""
    model = model.lower()
    if "claude" in model:
        found = re.search(r"claude\D*(\d+)(?:[-.](\d)(?!\d))?", model)
        is_early = found is not None and (int(found[1]), int(found[2] or 0)) < (4, 7)
        return TokenRule(partial(_claude, 1568, 1568) if is_early else partial(_claude, 2576, 4784))
    if "gemini-3" in model:
        return TokenRule(lambda width, height: 1120, margin=2)
    if "gemini-2" in model:
        # Gemini may choose smaller tiles for an image whose short side is under 1,152 pixels.
        return TokenRule(lambda width, height: 258 * squares(width, height, 768), margin=6)
    for pattern, base, tile in _TILE_MODELS:
        if re.search(pattern, model):
            return TokenRule(partial(_tiles, base, tile))
    found = re.search(r"gpt-(\d)(?:\.(\d+))?(?!\d)", model)
    if found and (version := (int(found[1]), int(found[2] or 0))) >= (5, 2):
        return TokenRule(partial(_patches, 10_000 if version == (5, 5) else 30_000))
    return TokenRule(_unknown, is_known=False)


_TILE_MODELS = (
    (r"gpt-4o-mini", 2833, 5667),
    (r"gpt-4o|gpt-4\.1(?!-mini|-nano)", 85, 170),
    (r"gpt-5\.1(?!\d|.*mini)", 70, 140),
)


def squares(width: float, height: float, side: int) -> int:
    """How many squares of this side cover the image."""
    return math.ceil(round(width, 6) / side) * math.ceil(round(height, 6) / side)


def _claude(longest: int, most: int, width: int, height: int) -> int:
    scale = min(1, longest / max(width, height))
    return min(most, squares(width * scale, height * scale, 28))


def _tiles(base: int, tile: int, width: int, height: int) -> int:
    scale = min(1, 2048 / max(width, height), 768 / min(width, height))
    return base + tile * squares(width * scale, height * scale, 512)


def _patches(most: int, width: int, height: int) -> int:
    return math.ceil(min(most, squares(width, height, 32)) * 6 / 5)


def _unknown(width: int, height: int) -> int:
    return min(UNKNOWN_MOST, max(UNKNOWN_FEWEST, squares(width, height, 28)))
