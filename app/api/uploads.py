"""Routes that take a file, as the body or as a form's field."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from starlette.datastructures import UploadFile

from app.api.common import Named, OfKind, Service
from app.errors import Invalid
from app.schemas.series import TableOptions, TableUpload, Upload, UploadOptions
from app.services import ingest

one = APIRouter()
many = APIRouter()

_BINARY = {"type": "string", "format": "binary"}
_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "CSV, JSON, Parquet or Excel. The format is told from the content.",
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
    async with request.state.upload_turns:  # Memory stays bounded however many arrive at once.
        if not request.headers.get("content-type", "").startswith("multipart/"):
            yield await request.body()
            return
        async with request.form(max_files=1, max_fields=20) as form:
            files = [each for each in form.values() if isinstance(each, UploadFile)]
            if not files:
                raise Invalid("The form has no file. Attach one, as in `curl -F file=@pool.csv`.")
            yield await files[0].read()


File = Annotated[bytes, Depends(_file)]
Options = Annotated[UploadOptions, Query()]


@one.post("/observations", openapi_extra=_BODY)
def upload_observations(runtime: Service, series: Named, data: File, options: Options) -> Upload:
    """Add a file's rows, all or nothing. The series is created if it is new."""
    return ingest.upload(runtime, *series, data, options)


@many.post("/observations", openapi_extra=_BODY)
def upload_long_table(
    runtime: Service, kind: OfKind, data: File, options: Annotated[TableOptions, Query()]
) -> TableUpload:
    """Add many series from one table, in which a column names each row's series."""
    return ingest.upload_table(runtime, kind, data, options)
