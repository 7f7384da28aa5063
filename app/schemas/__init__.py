"""The shapes of requests and replies, shared by the services and every interface."""
