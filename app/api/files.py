"""A file that comes as a request's body, or as a form's field."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from app.errors import Invalid

SENDING_SECONDS = 300

_LINES_RUN_TOGETHER = re.compile(rb"[^\r\n{[][^\r\n]*")  # Neither JSON nor several lines.
_BINARY = {"type": "string", "format": "binary"}
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "CSV, JSON, Parquet or Excel, also as .zip or .gz. The content tells which.",
        "content": {
            "text/csv": {
                "schema": {"type": "string"},
                "example": "timestamp,virtual_price\n2024-01-01T00:00:00Z,1.0312\n",
            },
            "application/octet-stream": {"schema": _BINARY},
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
            },
        },
    }
}


async def _file(request: Request) -> AsyncIterator[bytes]:
    async with request.state.upload_slots:  # Memory stays bounded however many arrive at once.
        try:
            data = await asyncio.wait_for(_received(request), SENDING_SECONDS)
        except TimeoutError:  # A stalled sender must not keep its slot.
            cause = f"The file did not arrive within {SENDING_SECONDS} seconds"
            raise HTTPException(408, f"{cause}. Send it in parts") from None
        yield data


async def _received(request: Request) -> bytes:
    sent_as = request.headers.get("content-type", "")
    if not sent_as.startswith("multipart/"):
        data = await request.body()
        if "urlencoded" in sent_as and _LINES_RUN_TOGETHER.fullmatch(data):
            raise Invalid("The table has no line breaks: `curl -d` drops them. Use --data-binary.")
        return data
    async with request.form(max_files=1, max_fields=20) as form:
        files = [each for each in form.values() if isinstance(each, UploadFile)]
        if not files:
            raise Invalid("The form has no file. Attach one, as in `curl -F file=@pool.csv`.")
        return await files[0].read()


File = Annotated[bytes, Depends(_file)]
