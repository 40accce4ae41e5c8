import secrets
from collections import Counter


class Backend:
    """Stands in for the product database, and counts the reads of each product."""

    def __init__(self):
        self.products = {}
        self.reads = Counter()

    def add_product(self, product_id, name, price_cents):
        product = {"id": product_id, "name": name, "price_cents": price_cents}
        self.products[product_id] = product | {"revision": secrets.token_hex(4)}

    def handle(self, operation, arguments):
        match operation, arguments:
            case "read", [int(product_id)]:
                if product_id in self.products:
                    self.reads[product_id] += 1
                return self.products.get(product_id)
            case "update", [int(product_id), dict(fields)]:
                if product_id not in self.products:
                    return False
                new = self.products[product_id] | fields
                self.add_product(product_id, str(new["name"]), int(new["price_cents"]))
                return True
        raise LookupError("no such operation")
