"""The forecasting method itself. Nothing here touches a database or the network."""
