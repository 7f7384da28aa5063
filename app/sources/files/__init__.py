"""Read observations from uploaded files, and export them as CSV."""

from app.sources.files.formats.csv_export import iso_times, observations_csv, to_csv
from app.sources.files.limits import MAX_BODY_BYTES
from app.sources.files.read_options import ReadOptions, ReadReport
from app.sources.files.reader import ParsedFile, read_file, read_frame

__all__ = [
    "MAX_BODY_BYTES",
    "ParsedFile",
    "ReadOptions",
    "ReadReport",
    "iso_times",
    "observations_csv",
    "read_file",
    "read_frame",
    "to_csv",
]
