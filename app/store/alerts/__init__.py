"""Watches, the record of alerts, and the outbox."""
