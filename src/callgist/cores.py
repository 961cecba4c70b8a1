"""How many cores there are to use."""


def usable_cores() -> int:
    """Return how many cores this process may use, within a container's limit."""
    from loky import cpu_count

    return cpu_count()
