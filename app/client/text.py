"""Text from a user, a file or a server, made safe to show."""


def printable(value: object) -> str:
    """Control codes and line breaks are spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
