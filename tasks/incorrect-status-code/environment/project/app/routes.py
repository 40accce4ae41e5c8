from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException

from app.models import Item, NewItem
from app.store import ItemStore, get_store

router = APIRouter(prefix="/items")
Store = Annotated[ItemStore, Depends(get_store)]


@router.get("")
def list_items(store: Store) -> list[Item]:
    return store.all()


@router.post("")
def create_item(new_item: NewItem, store: Store) -> Item:
    return store.add(new_item)


@router.get("/{item_id}")
def read_item(item_id: int, store: Store) -> Item:
    item = store.get(item_id)
    if item is None:
        raise HTTPException(404, "Item not found")
    return item


@router.delete("/{item_id}", status_code=204)
def delete_item(item_id: int, store: Store) -> None:
    if not store.remove(item_id):
        raise HTTPException(404, "Item not found")
