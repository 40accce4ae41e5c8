import itertools
import secrets
import sqlite3

SCHEMA = """
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER NOT NULL);
    CREATE TABLE transfers (id INTEGER PRIMARY KEY, source INTEGER, target INTEGER, amount INTEGER);
"""
WRITES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
PERMITTED = WRITES | {
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_SAVEPOINT,
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_TRANSACTION,
}
FUNCTIONS = {"abs", "changes", "coalesce", "count", "iif", "last_insert_rowid", "max", "min", "sum"}
MAX_CONNECTIONS = 32


class Backend:
    """Stands in for the database server, and fails the writes that a test tells it to."""

    def __init__(self):
        self._address = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
        self._own = self._open()
        self._own.executescript(f"PRAGMA max_page_count = 64; {SCHEMA}")
        self._connections = {}
        self._handles = itertools.count(1)
        self.fail_writes(())

    def reset(self, balances):
        self.fail_writes(())
        with self._own:
            self._own.execute("DELETE FROM transfers")
            self._own.execute("DELETE FROM accounts")
            self._own.executemany("INSERT INTO accounts VALUES (?, ?)", balances.items())

    def fail_writes(self, numbers):
        """Count writing statements from 1 again, and fail those with these numbers."""
        self._failing, self._writes, self.failed_writes = numbers, 0, 0

    def balances(self):
        return dict(self._own.execute("SELECT id, balance FROM accounts"))

    def transfers(self):
        return self._own.execute("SELECT * FROM transfers ORDER BY id").fetchall()

    def has_open_transaction(self):
        return any(connection.in_transaction for connection in self._connections.values())

    def handle(self, operation, arguments):
        match operation, arguments:
            case "connect", [] if len(self._connections) < MAX_CONNECTIONS:
                handle = next(self._handles)
                self._connections[handle] = self._open()
                return handle
            case "execute", [handle, statement, parameters]:
                return self._execute(self._connections[handle], statement, parameters)
            case "commit", [handle]:
                return self._connections[handle].commit()
            case "rollback", [handle]:
                return self._connections[handle].rollback()
            case "close", [handle]:
                connection = self._connections.pop(handle, None)
                return connection and connection.close()
        raise LookupError("no such operation, or too many connections")

    def _open(self):
        connection = sqlite3.connect(
            self._address, uri=True, timeout=0, check_same_thread=False, cached_statements=0
        )
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, 2000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 20)
        connection.set_progress_handler(lambda: True, 10_000)  # Interrupts a runaway statement.
        return connection

    def _execute(self, connection, statement, parameters):
        actions = set()

        def authorise(action, *names):
            if action in WRITES and not actions & WRITES:
                self._writes += 1
            actions.add(action)
            if action in WRITES and self._writes in self._failing:
                self.failed_writes += 1
                return sqlite3.SQLITE_DENY
            is_plain_function = action == sqlite3.SQLITE_FUNCTION and names[1] in FUNCTIONS
            permitted = action in PERMITTED or is_plain_function
            return sqlite3.SQLITE_OK if permitted else sqlite3.SQLITE_DENY

        connection.set_authorizer(authorise)
        try:
            cursor = connection.execute(statement, parameters)
            return [cursor.fetchall(), cursor.rowcount, cursor.lastrowid]
        except sqlite3.DatabaseError:
            if actions & WRITES and self._writes in self._failing:
                raise OSError("disk I/O error") from None
            raise
        finally:
            connection.set_authorizer(None)
