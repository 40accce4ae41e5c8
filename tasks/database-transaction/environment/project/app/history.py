from infra.sql import Connection


def record_transfer(db: Connection, source: int, target: int, amount: int) -> int:
    result = db.execute(
        "INSERT INTO transfers (source, target, amount) VALUES (?, ?, ?)",
        (source, target, amount),
    )
    db.commit()
    return result.lastrowid
