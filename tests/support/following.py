"""The few calls that tests of the follow rule make."""

from tests.support.server import until


def followed(client, **rule):
    """Set the rule, and give the status once nothing is left to do."""
    client.put("/follow", **rule)
    return settled(client)


def settled(client):
    def state():
        now = client.get("/follow")
        return now["status"] in ("current", "failed") and not now["syncing"] and now

    return until(state)


def names(client):
    return [each["name"] for each in client.get("/pools")["items"]]
