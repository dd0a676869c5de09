"""JSON logs on standard error that hold no applicant's text and never block their caller."""

import atexit
import logging
import os
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec
import structlog
from structlog.typing import EventDict, WrappedLogger

MAX_UNWRITTEN_LINES = 50_000
WRITE_INTERVAL = 0.05


def configure_logs(role: str, level: str = "info") -> None:
    writer = _Writer()
    encode = msgspec.json.Encoder(enc_hook=str).encode

    def render(_: WrappedLogger, method: str, event: EventDict) -> bytes:
        if isinstance(error := event.pop("error", None), BaseException):
            event.update(describe(error))
        elif error is not None:
            event["error"] = error
        return encode({"time": time.time(), "level": method, "role": role, **event})

    structlog.configure(
        processors=[render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: writer,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_LibraryHandler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def describe(error: BaseException) -> dict[str, object]:
    """An exception's type and place. Its message is left out, since it may quote a prompt or a reply."""
    frames = traceback.walk_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "stack": [f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in frames][-6:],
    }


class _LibraryHandler(logging.Handler):
    """Says that a library complained, and where, but not its words."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().log(
            min(record.levelno // 10 * 10, logging.ERROR),
            "library_message",
            library=record.name,
            place=f"{record.filename}:{record.lineno}",
            error=record.exc_info[1] if record.exc_info else None,
        )


class _Writer:
    """Writes from a thread of its own: if the reader of the logs stalls, the oldest lines go, not a production call."""

    def __init__(self) -> None:
        self._lines: deque[bytes] = deque(maxlen=MAX_UNWRITTEN_LINES)
        self._writing = threading.Lock()
        self.debug = self.info = self.warning = self.error = self.critical = self._lines.append
        threading.Thread(target=self._keep_writing, name="logs", daemon=True).start()
        atexit.register(self._write)

    def _keep_writing(self) -> None:
        while True:
            time.sleep(WRITE_INTERVAL)
            self._write()

    def _write(self) -> None:
        if not self._writing.acquire(timeout=1):
            return
        text = b"".join(self._lines.popleft() + b"\n" for _ in range(len(self._lines)))
        with suppress(OSError):
            while text:
                text = text[os.write(2, text) :]
        self._writing.release()
