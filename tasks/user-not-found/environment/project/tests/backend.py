class Backend:
    """Stands in for the user directory."""

    def __init__(self):
        self.users = {}
        self.is_down = False

    def add_user(self, user_id, name, status, **fields):
        self.users[user_id] = {
            "id": user_id,
            "name": name,
            "status": status,
            "preferences": {"language": "en", "newsletter": False},
            "password_hash": "scrypt$5f2b9c",
            "moderator_note": "Two chargebacks in March",
            **fields,
        }
        return self.users[user_id]

    def handle(self, operation, arguments):
        if self.is_down:
            raise ConnectionError("directory-2.internal refused the connection")
        if operation != "find_user":
            raise LookupError("no such operation")
        return self.users.get(arguments[0])
