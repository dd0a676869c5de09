"""What a call costs, from the route's own price or the list that ships with LiteLLM."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from fairmirror.routes import Price, Upstream


class _Listing(msgspec.Struct):
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None


def price_of(upstream: Upstream) -> Price | None:
    """None means unknown, which is not free."""
    if upstream.price:
        return upstream.price
    listings = _price_list()
    raw = listings.get(upstream.model) or listings.get(upstream.model.partition("/")[2])
    listing = msgspec.json.decode(raw, type=_Listing) if raw else _Listing()
    if listing.input_cost_per_token is None or listing.output_cost_per_token is None:
        return None
    return Price(input=listing.input_cost_per_token * 1e6, output=listing.output_cost_per_token * 1e6)


def dollars(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1e6


def estimate_tokens(size_in_bytes: int) -> int:
    """Errs high: prose runs near four bytes a token, figures and JSON near three."""
    return size_in_bytes // 3 + 1


@cache
def _price_list() -> dict[str, msgspec.Raw]:
    # Read as a file, because importing LiteLLM takes seconds and hundreds of megabytes.
    package = find_spec("litellm")
    assert package and package.origin
    text = Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    return msgspec.json.decode(text, type=dict[str, msgspec.Raw])
