"""The client of the ledger's database server, which speaks SQLite's dialect.

As in Python's sqlite3 module, the first write opens a transaction, and `commit` or `rollback`
ends it. `with connection:` commits, or rolls back on an exception. Closing rolls back.
This service's account may read and write rows, but not change the schema or settings.
"""

from dataclasses import dataclass

from infra import link

DatabaseError = link.ServiceError


@dataclass
class Result:
    rows: list[list]
    rowcount: int
    lastrowid: int | None

    def fetchone(self) -> list | None:
        return self.rows[0] if self.rows else None

    def fetchall(self) -> list[list]:
        return self.rows


class Connection:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def execute(self, statement: str, parameters=()) -> Result:
        return Result(*link.call("execute", self._handle, statement, parameters))

    def commit(self) -> None:
        link.call("commit", self._handle)

    def rollback(self) -> None:
        link.call("rollback", self._handle)

    def close(self) -> None:
        link.call("close", self._handle)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, kind, error, traceback) -> None:
        if error is None:
            self.commit()
        else:
            self.rollback()


def connect() -> Connection:
    return Connection(link.call("connect"))
