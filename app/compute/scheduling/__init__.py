"""Planning a benchmark's tasks, and handing them to workers."""
