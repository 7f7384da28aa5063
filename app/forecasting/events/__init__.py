"""What goes wrong with a pool, found once and from past rows only."""
