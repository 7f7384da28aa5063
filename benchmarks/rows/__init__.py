"""The rows of the table of timings."""
