"""Sources of observations: uploaded files, live connectors and the simulator."""
