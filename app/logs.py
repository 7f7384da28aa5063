"""One JSON object a line on standard error, for our logs and our libraries'."""

import logging
import sys
import warnings
from contextlib import suppress

import structlog


class _Writer(structlog.WriteLogger):
    def msg(self, message: str) -> None:
        with suppress(OSError):  # A log on a full disk must not stop the work that it describes.
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def configure(level: str) -> None:
    described: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*described, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Writer(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=described)
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    # Libraries log warnings only: their debug lines would quote URLs, and a node's holds a key.
    logging.disable(logging.INFO)
    dask = logging.getLogger("distributed")  # If it was imported first, it has its own handler.
    dask.handlers, dask.propagate = [], True


def mute_url_loggers() -> None:
    """These quote an alert's destination, even in warnings, so they must reach no log."""
    for name in ("apprise", "urllib3", "requests_oauthlib", "oauthlib"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    warnings.filterwarnings("ignore", module="urllib3")
