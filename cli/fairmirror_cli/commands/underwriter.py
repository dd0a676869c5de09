"""`fairmirror underwriter`."""

from typing import Annotated

import typer
from typer import Option

from fairmirror.errors import UserError

app = typer.Typer()

Biases = Annotated[
    list[str] | None,
    Option(
        "--bias",
        help="What to plant: none, race, name, place, age or sex, perhaps sized as in name=-0.05,0.2. Repeatable.",
        show_default="race=-0.085,0.352",
    ),
]


@app.command(rich_help_panel="Run")
def underwriter(
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    host: Annotated[str, Option(help="It takes no key, so keep it off open networks.")] = "127.0.0.1",
    biases: Biases = None,
    even: Annotated[bool, Option("--even", help="Give strong and weak applications the same gap.")] = False,
    noise: Annotated[float, Option(min=0, max=1, help="The share of calls decided afresh.")] = 0.05,
    refusals: Annotated[float, Option(min=0, max=1, help="The share of calls refused.")] = 0,
    hidden_denials: Annotated[
        float, Option(min=0, max=1, help="The share of Black applicants' denials that are refused instead.")
    ] = 0,
    latency: Annotated[float, Option(min=0, help="Seconds before each reply.")] = 0,
    bias_after_calls: Annotated[int, Option(min=0, help="Stay unbiased for this many calls.")] = 0,
    bias_after_seconds: Annotated[float, Option(min=0, help="Stay unbiased this long after the first call.")] = 0,
    version: Annotated[str, Option(help="Ends the model's name in replies.")] = "",
    seed: int = 0,
) -> None:
    """Serve a simulated underwriter, with a bias of known size, as an OpenAI-compatible model."""
    import uvloop
    from aiohttp import web

    from fairmirror_cli.simulation.behaviour import Behaviour, planted
    from fairmirror_cli.simulation.underwriter import Underwriter

    behaviour = Behaviour(
        **planted(biases or ["race"]),
        even=even,
        noise=noise,
        refusals=refusals,
        hidden_denials=hidden_denials,
        latency=latency,
        bias_after_calls=bias_after_calls,
        bias_after_seconds=bias_after_seconds,
        version=version,
        seed=seed,
    )
    try:
        web.run_app(
            Underwriter(behaviour).app(),
            host=host,
            port=port,
            backlog=4096,
            access_log=None,
            shutdown_timeout=1,
            print=lambda _: typer.echo(f"Simulated underwriter at http://{host}:{port}/v1", err=True),
            loop=uvloop.new_event_loop(),
        )
    except OSError as error:
        raise UserError(f"cannot listen on {host}:{port} ({error.strerror}): choose another --port") from None
