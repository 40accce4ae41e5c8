from fastapi import HTTPException

from app.history import record_transfer
from infra.sql import Connection


def balance_of(db: Connection, account: int) -> int:
    row = db.execute("SELECT balance FROM accounts WHERE id = ?", (account,)).fetchone()
    if row is None:
        raise HTTPException(404, "Account not found")
    return row[0]


def transfer(db: Connection, source: int, target: int, amount: int) -> int:
    balance_of(db, target)
    if balance_of(db, source) < amount:
        raise HTTPException(409, "Insufficient funds")
    db.execute("UPDATE accounts SET balance = balance - ? WHERE id = ?", (amount, source))
    db.commit()
    db.execute("UPDATE accounts SET balance = balance + ? WHERE id = ?", (amount, target))
    db.commit()
    return record_transfer(db, source, target, amount)
