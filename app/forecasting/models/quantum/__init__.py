"""Models that run on a simulated quantum circuit."""
