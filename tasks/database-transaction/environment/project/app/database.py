from collections.abc import Iterator

from infra import sql


def get_db() -> Iterator[sql.Connection]:
    db = sql.connect()
    try:
        yield db
    finally:
        db.close()
