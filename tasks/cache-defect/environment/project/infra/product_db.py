from infra import link


def read(product_id: int) -> dict | None:
    return link.call("read", product_id)


def update(product_id: int, fields: dict) -> bool:
    """Whether the product exists. The database gives it a new, random `revision`."""
    return link.call("update", product_id, fields)
