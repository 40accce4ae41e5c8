from app.cache import cache
from infra import product_db


def fetch(product_id: int) -> dict | None:
    key = f"product:{product_id}"
    product = cache.get(key)
    if product is None:
        product = product_db.read(product_id)
        if product is not None:
            cache.put(key, product)
    return product


def replace(product_id: int, name: str, price_cents: int) -> bool:
    found = product_db.update(product_id, {"name": name, "price_cents": price_cents})
    cache.drop_prefix(f"products:{product_id}")
    return found


def reprice(product_id: int, price_cents: int) -> bool:
    return product_db.update(product_id, {"price_cents": price_cents})
