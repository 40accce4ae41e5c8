from app.models import ProductPage
from app.paging import page_count, page_of
from infra import warehouse


def search(category: str | None, page: int, page_size: int) -> ProductPage:
    products = sorted(warehouse.list_products(), key=lambda product: product["id"])
    items = page_of(products, page, page_size)
    if category is not None:
        items = [product for product in items if product["category"] == category]
    total = len(products)
    return ProductPage(items=items, page=page, pages=page_count(total, page_size), total=total)
