from app.models import Item, NewItem


class ItemStore:
    def __init__(self, items: list[Item]) -> None:
        self._items = {item.id: item for item in items}

    def all(self) -> list[Item]:
        return list(self._items.values())

    def get(self, item_id: int) -> Item | None:
        return self._items.get(item_id)

    def add(self, new_item: NewItem) -> Item:
        item = Item(id=len(self._items) + 1, **new_item.model_dump())
        self._items[item.id] = item
        return item

    def remove(self, item_id: int) -> bool:
        return self._items.pop(item_id, None) is not None


OPENING_STOCK = [
    Item(id=1, name="Packing tape", quantity=40),
    Item(id=2, name="Shipping labels", quantity=500),
]


def get_store() -> ItemStore:
    return ItemStore(OPENING_STOCK)
