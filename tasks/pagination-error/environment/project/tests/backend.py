class Backend:
    """Stands in for the warehouse."""

    def __init__(self):
        self.products = [
            {"id": 3, "name": "Rake", "category": "garden"},
            {"id": 1, "name": "Kettle", "category": "kitchen"},
            {"id": 2, "name": "Hose", "category": "garden"},
            {"id": 4, "name": "Whisk", "category": "kitchen"},
            {"id": 5, "name": "Spade", "category": "garden"},
        ]

    def handle(self, operation, arguments):
        if operation != "list_products":
            raise LookupError("no such operation")
        return self.products
