"""Flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatOption = Annotated[Format, Option("--format", help="json prints only JSON on standard output.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
DataDir = Annotated[Path | None, Option(help="The folder of the store and its key.", show_default="fairmirror-data")]
RouteName = Annotated[str, Option("--route", help="The route's name, where there are several.")]
Model = Annotated[str | None, Option(help="The model, as LiteLLM names it: gpt-4o, anthropic/claude-sonnet-4-5, ...")]
ApiBase = Annotated[str | None, Option(help="The provider's base URL, such as http://localhost:8000/v1.")]
Address = Annotated[
    str | None, Option(help="The estimator's AuditService, as HOST:PORT.", show_default="127.0.0.1:50052")
]
