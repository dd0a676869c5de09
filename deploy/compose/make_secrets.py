"""Makes the stack's secrets on first use, and hands each service those it needs, in a folder named after it."""

import os
import secrets
import sys
from pathlib import Path


def hand_out(root: Path) -> None:
    write(root / "prometheus/caller_key", kept(root / "gateway/caller_key"))
    write(root / "prometheus/auditor_key", kept(root / "estimator/auditor_key"))
    kept(root / "grafana/password")
    database_url = f"postgresql://fairmirror:{kept(root / 'postgres/password')}@postgres/fairmirror"
    for service in ("gateway", "worker", "estimator"):
        write(root / service / "database_url", database_url)
    if webhook_url := os.environ.get("ALERT_WEBHOOK_URL"):
        write(root / "alertmanager/webhook_url", webhook_url)


def kept(file: Path) -> str:
    if not file.exists():
        write(file, secrets.token_hex(32))
    return file.read_text().strip()


def write(file: Path, secret: str) -> None:
    draft = file.with_suffix(".new")
    draft.write_text(secret)
    draft.chmod(0o644)  # each image has a user of its own, and the volume is what keeps others out
    draft.replace(file)


if __name__ == "__main__":
    hand_out(Path(sys.argv[1]))
