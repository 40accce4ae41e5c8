from infra import link


def find_user(user_id: int) -> dict | None:
    """The user's whole record, or None. Its `status` is active, pending or suspended."""
    return link.call("find_user", user_id)
