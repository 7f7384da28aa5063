"""Tables, queries, snapshots and artifacts."""
