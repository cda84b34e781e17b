"""The sizes past which input is refused, before anything is allocated for it."""

MAX_ROWS = 2**31  # of one matrix; counts may add up to more
MAX_FEATURES = 2**26
MAX_CLASSES = 2**16
MAX_COUNT = 1e100  # sums and products of such counts stay finite


def check_limit(size: int, limit: int, what: str) -> None:
    """Refuse `size` of `what` (a plural) if that is past `limit`."""
    if size > limit:
        raise ValueError(f"{size:,} {what} are past the limit of {limit:,}")
