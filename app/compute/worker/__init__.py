"""What worker processes run. Data comes in and results go out: no database, and no disk."""
