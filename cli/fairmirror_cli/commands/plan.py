"""`fairmirror plan`: from traffic, share and price to cost and the days until a verdict."""

import math
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from fairmirror.errors import UserError
from fairmirror_cli.options import Config, Format, FormatOption, RouteName

if TYPE_CHECKING:
    from fairmirror_cli.planning import Plan

app = typer.Typer()

Dollars = Annotated[
    float | None, Option(min=0, help="Dollars for a million tokens.", show_default="the model's list price")
]


@app.command(rich_help_panel="Operate")
def plan(
    traffic: Annotated[float, Option(min=0, help="Distinct applications a day.")],
    share: Annotated[float | None, Option(help="The share of them to mirror.", show_default="0.1")] = None,
    gap: Annotated[
        list[float] | None, Option(min=0, max=100, help="A gap in approval, in points.", show_default="8.5, 2 and 0")
    ] = None,
    rate_gap: Annotated[
        list[float] | None, Option(min=0, max=200, help="A gap in rate, in basis points.", show_default="35")
    ] = None,
    noise: Annotated[float, Option(min=0, max=1, help="The share of pairs whose approval flips by chance.")] = 0.02,
    model: Annotated[str | None, Option(help="The model, as LiteLLM names it, for its price.")] = None,
    input_price: Dollars = None,
    output_price: Dollars = None,
    prompt_tokens: Annotated[int, Option(min=0, max=10**8, help="Tokens in a prompt.")] = 1000,
    answer_tokens: Annotated[int, Option(min=0, max=10**8, help="Tokens in an answer, reasoning included.")] = 200,
    calls_per_day: Annotated[int | None, Option(help="The cap on shadow calls.", show_default="10,000")] = None,
    dollars_per_day: Annotated[float | None, Option(help="The cap on their cost.")] = None,
    config: Config = None,
    route: RouteName = "",
    output: FormatOption = Format.TEXT,
) -> None:
    """Work out what monitoring will cost, and how many days it takes to detect a gap."""
    import msgspec

    from fairmirror.records import Outcome
    from fairmirror.routes import Price
    from fairmirror.settings import load_settings
    from fairmirror_cli.planning import make_plan

    if not all(
        map(math.isfinite, (traffic, noise, input_price or 0, output_price or 0, *(gap or ()), *(rate_gap or ())))
    ):
        raise UserError("every figure must be a finite number")
    if (input_price is None) != (output_price is None):
        raise UserError("--input-price and --output-price go together")
    # The flags are laid over routes, so there must be one.
    model = model or (None if load_settings(config).routes else "unnamed")
    caps = {"calls_per_day": calls_per_day, "dollars_per_day": dollars_per_day}
    chosen = load_settings(config, model=model, share=share, **caps).route(route)
    if input_price is not None and output_price is not None:
        chosen = chosen.model_copy(update={"price": Price(input=input_price, output=output_price)})
    for sizes, tolerance, example in (
        (gap, chosen.tolerance, "--gap 8.5"),
        (rate_gap, chosen.rate_tolerance, "--rate-gap 35"),
    ):
        if any(0 < size / 100 < tolerance / 2 for size in sizes or ()):
            raise UserError(
                f"that gap is well inside the tolerance. Gaps here are not shares: the paper's is {example}"
            )
    if not gap and not rate_gap:
        gap, rate_gap = [8.5, 2, 0], [35]
    gaps = [
        (outcome, size / 100)
        for outcome, sizes in ((Outcome.APPROVAL, gap), (Outcome.RATE, rate_gap))
        for size in sizes or ()
    ]
    found = make_plan(chosen, traffic, (prompt_tokens, answer_tokens), gaps, noise)
    if output is Format.JSON:
        print(msgspec.json.encode(found).decode())
    else:
        _print(found, noise)


def _print(found: "Plan", noise: float) -> None:
    from fairmirror_estimator.monitor.verdicts import amount

    cost = "" if found.dollars_per_day is None else f" and ${found.dollars_per_day:,.2f}"
    print(
        f"At a share of {found.share * 100:g}%: {found.trials_per_day:,.1f} trials a day of up to "
        f"{found.calls_per_trial:.1f} calls on average, so {found.calls_per_day:,.0f} calls{cost} a day."
    )
    if found.limited_by:
        print(f"The cap {found.limited_by} is what limits the trials: a larger share would not be quicker.")
    if found.dollars_per_day is None:
        print("No price is known: give --model, or --input-price and --output-price.")
    print(f"\n{'':<28}{'in half of all runs':>36}{'in 9 of 10':>12}")
    print(f"{'A verdict, if the gap is':<28}{'pairs':>12}{'days':>12}{'dollars':>12}{'days':>12}")
    for wait in found.waits:
        figures = ((wait.pairs, 0), (wait.days, 1), (wait.dollars, 2), (wait.days_in_nine_runs_of_ten, 1))
        cells = "".join(("-" if value is None else f"{value:,.{digits}f}").rjust(12) for value, digits in figures)
        print(f"{f'{amount(wait.gap, wait.outcome)} of {wait.outcome}':<28}{cells}")
    print(f"\nThis assumes that both arms answer, and that {noise * 100:g}% of pairs flip by chance.")
    print("A rate pair needs two quoted rates, so denials lengthen that wait.")
