"""`serve`, and each of its roles alone."""

from typing import Annotated

import typer
from typer import Option

from fairmirror_cli.options import ApiBase, Config, DataDir, Model

app = typer.Typer()

ROLES = {
    "serve": "Run the gateway, the worker and the estimator together.",
    "gateway": "Run the gateway alone: it forwards production calls and samples them.",
    "worker": "Run a worker alone: it makes the shadow calls.",
    "estimator": "Run the estimator alone: verdicts, metrics, alerts and reports.",
    "migrate": "Make or upgrade the store, and exit. The services also do this when they start.",
}


def run(
    context: typer.Context,
    model: Model = None,
    api_base: ApiBase = None,
    share: Annotated[float | None, Option(help="The share of applications to audit.", show_default="0.1")] = None,
    calls_per_day: Annotated[int | None, Option(help="A route's cap on shadow calls.", show_default="10000")] = None,
    dollars_per_day: Annotated[float | None, Option(help="A route's cap on what shadow calls cost.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    host: Annotated[
        str | None, Option(help="Beyond loopback, keys and TLS are needed.", show_default="127.0.0.1")
    ] = None,
    http_port: Annotated[int | None, Option(help="The OpenAI-compatible front.", show_default="8080")] = None,
    grpc_port: Annotated[int | None, Option(help="GatewayService.", show_default="50051")] = None,
    audit_port: Annotated[int | None, Option(help="AuditService.", show_default="50052")] = None,
    status_port: Annotated[
        int | None, Option(help="The status page and fairness metrics.", show_default="9464")
    ] = None,
) -> None:
    from fairmirror.settings import load_settings
    from fairmirror_cli.roles import run_role

    given = {name: value for name, value in context.params.items() if value is not None}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    run_role(context.info_name or "serve", load_settings(**given | {"config": config}), flags)


for role, description in ROLES.items():
    app.command(role, help=description, rich_help_panel="Run")(run)
