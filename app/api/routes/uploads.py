"""Routes that add or remove rows."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.dependencies import KindDep, RuntimeDep, SeriesDep
from app.api.files import FILE_BODY, File
from app.schemas.uploads import Period, Removal, TableOptions, TableUpload, Upload, UploadOptions
from app.services.series import edit, upload

one = APIRouter()
many = APIRouter()
Options = Annotated[UploadOptions, Query()]


@one.post("/observations", openapi_extra=FILE_BODY)
def upload_observations(
    runtime: RuntimeDep, series: SeriesDep, data: File, options: Options
) -> Upload:
    """Add a file's rows, all or nothing. The series is created if it is new."""
    return upload.upload(runtime, *series, data, options)


@one.delete("/observations")
def delete_observations(
    runtime: RuntimeDep, series: SeriesDep, period: Annotated[Period, Query()]
) -> Removal:
    """Remove the rows from `start` to `end`; one may be left out. The track record is kept."""
    return edit.delete_rows(runtime, *series, period)


@many.post("/observations", openapi_extra=FILE_BODY)
def upload_long_table(
    runtime: RuntimeDep, kind: KindDep, data: File, options: Annotated[TableOptions, Query()]
) -> TableUpload:
    """Add many series from one table, with a column that names them or a column for each."""
    return upload.upload_table(runtime, kind, data, options)
