"""Routes and schemas: HTTP and nothing else."""
