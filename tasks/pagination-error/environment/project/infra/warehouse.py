from infra import link


def list_products() -> list[dict]:
    """The products on sale right now, in no particular order. They change at any time."""
    return link.call("list_products")
