"""Read observations from uploaded files, and export them as CSV."""

from app.sources.files.csv_export import observations_csv, stamps, to_csv
from app.sources.files.limits import MAX_BODY_BYTES
from app.sources.files.read_options import HowRead, ReadOptions
from app.sources.files.reader import Reading, read_file, read_frame

__all__ = [
    "MAX_BODY_BYTES",
    "HowRead",
    "ReadOptions",
    "Reading",
    "observations_csv",
    "read_file",
    "read_frame",
    "stamps",
    "to_csv",
]
