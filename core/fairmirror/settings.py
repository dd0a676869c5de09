"""Settings: flags over FAIRMIRROR_* variables over the TOML file."""

import difflib
import os
import tomllib
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, HttpUrl, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from fairmirror.errors import UserError
from fairmirror.routes import Route

PREFIX = "FAIRMIRROR_"
CONFIG_VARIABLE = f"{PREFIX}CONFIG"
ROUTE_SHORTHANDS = ("model", "api_base", "share", "calls_per_day", "dollars_per_day")

Port = Annotated[int, Field(ge=1, le=65535)]
Secret = Literal["key", "database_url", "caller_keys", "auditor_keys", "webhook_url"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", frozen=True, hide_input_in_errors=True
    )

    routes: tuple[Route, ...] = ()
    # These five are laid over every route; with no routes, `model` makes one.
    model: str | None = None
    api_base: str | None = None
    share: float | None = None
    calls_per_day: int | None = None
    dollars_per_day: float | None = None

    data_dir: Path = Path("fairmirror-data")
    database_url: SecretStr | None = None
    database_url_file: Path | None = None
    key: SecretStr | None = None
    key_file: Path | None = None

    host: str = "127.0.0.1"
    http_port: Port = 8080
    grpc_port: Port = 50051
    audit_port: Port = 50052
    status_port: Port = 9464

    caller_keys: SecretStr | None = None
    caller_keys_file: Path | None = None
    auditor_keys: SecretStr | None = None
    auditor_keys_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_client_ca_file: Path | None = None
    tls_server_ca_file: Path | None = None  # for commands that call an estimator
    tls_by_mesh: bool = False

    max_body_bytes: int = Field(default=4 << 20, ge=1024, le=1 << 30)
    max_connections: int = Field(default=4096, ge=1)
    max_pending: int = Field(default=100_000, ge=1)
    drain_delay: float = Field(default=0, ge=0)
    drain_timeout: float = Field(default=600, ge=0)

    refresh_interval: float = Field(default=5, gt=0)
    max_report_bytes: int = Field(default=500_000_000, ge=1)
    webhook_url: SecretStr | None = None
    webhook_url_file: Path | None = None

    keep_pending: timedelta = Field(default=timedelta(days=1), gt=timedelta(0))
    keep_evidence: timedelta = Field(default=timedelta(days=90), gt=timedelta(0))
    keep_results: timedelta = Field(default=timedelta(days=763), gt=timedelta(0))  # the longest that 25 months can be
    max_evidence: int = Field(default=1000, ge=0)

    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @model_validator(mode="before")
    @classmethod
    def _lay_shorthands_over_routes(cls, given: dict[str, Any]) -> dict[str, Any]:
        over = {name: given[name] for name in ROUTE_SHORTHANDS if given.get(name) is not None}
        routes = given.get("routes") or ([{}] if "model" in over else [])
        if not over or not isinstance(routes, list | tuple):
            return given
        if len(routes) > 1 and over.keys() & {"model", "api_base"}:
            raise ValueError("model and api_base describe one route, but there are several: set them in each route")
        return given | {"routes": [route | over if isinstance(route, dict) else route for route in routes]}

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        for name, count in Counter(route.name for route in self.routes).items():
            if count > 1:
                raise ValueError(f"two routes are called {name!r}: give one another name")
        if (self.tls_cert_file is None) != (self.tls_key_file is None):
            raise ValueError("tls_cert_file and tls_key_file go together")
        if self.tls_client_ca_file and not self.tls_cert_file:
            raise ValueError("tls_client_ca_file needs tls_cert_file and tls_key_file")
        return self

    def secret(self, name: Secret) -> str | None:
        """A secret, from the setting of this name or else from the file that `<name>_file` names."""
        value: SecretStr | None = getattr(self, name)
        file: Path | None = getattr(self, f"{name}_file")
        return value.get_secret_value() if value else read_secret(file) if file else None

    def webhook(self) -> str | None:
        url = self.secret("webhook_url")
        try:
            return url and str(HttpUrl(url))
        except ValidationError:
            raise UserError("webhook_url is not an http:// or https:// address") from None

    def require_routes(self) -> None:
        if not self.routes:
            raise UserError("there is no route: give --model (and --api-base), or --config with [[routes]]")

    def route(self, name: str = "") -> Route:
        """The route of this name; with no name, the only route, or a default one where there are none."""
        if not name and len(self.routes) <= 1:
            return self.routes[0] if self.routes else Route(model="default")
        for route in self.routes:
            if route.name == name:
                return route
        raise UserError(
            f"choose a route with --route: {', '.join(route.name for route in self.routes) or 'none exist'}"
        )


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}") from None
    if not secret:
        raise UserError(f"{path} is empty")
    return secret


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Reads all three sources. A flag that is None was not given."""
    if config is None and os.environ.get(CONFIG_VARIABLE):
        config = Path(os.environ[CONFIG_VARIABLE])
    known = [CONFIG_VARIABLE, *(PREFIX + name.upper() for name in Settings.model_fields)]
    for variable in os.environ:
        if variable.upper().startswith(PREFIX) and variable.upper() not in known:
            raise UserError(f"{variable} is not a setting{_suggestion(variable.upper(), known)}")
    try:
        given = {name: value for name, value in flags.items() if value is not None}
        return Settings(**(_read_toml(config) if config else {}) | EnvSettingsSource(Settings)() | given)
    except SettingsError as error:
        raise UserError(f"{PREFIX}ROUTES must be a JSON list: {error}") from None
    except ValidationError as error:
        faults = [fault for fault in error.errors() if fault["type"] != "default_factory_not_called"]
        raise UserError("bad settings: " + "; ".join(map(_explain, faults))) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None


def _explain(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        name, in_route = str(fault["loc"][-1]), len(fault["loc"]) > 1
        if not in_route and name in Route.model_fields:
            return f"{name} belongs to a route: put it under [[routes]]"
        if in_route and name in Settings.model_fields:
            return f"{name} does not belong to a route: put it above the first [[routes]]"
        return f"{place} is not a setting{_suggestion(name, [*(Route if in_route else Settings).model_fields])}"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")


def _suggestion(name: str, known: list[str]) -> str:
    return "".join(f" (did you mean {match}?)" for match in difflib.get_close_matches(name, known, 1))
