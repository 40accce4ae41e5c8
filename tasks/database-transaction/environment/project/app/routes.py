from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from app import ledger
from app.database import get_db
from infra.sql import Connection

router = APIRouter()
Database = Annotated[Connection, Depends(get_db)]


class Transfer(BaseModel):
    source: int
    target: int
    amount: int = Field(gt=0, description="In cents")


@router.get("/accounts/{account}")
def read_account(account: int, db: Database) -> dict:
    return {"id": account, "balance": ledger.balance_of(db, account)}


@router.post("/transfers", status_code=201)
def create_transfer(order: Transfer, db: Database) -> dict:
    return {"id": ledger.transfer(db, order.source, order.target, order.amount)}
