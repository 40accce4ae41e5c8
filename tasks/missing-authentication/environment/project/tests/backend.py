import secrets


class Backend:
    """Stands in for the vault."""

    def __init__(self):
        self.admin_token = f"adm_{secrets.token_hex(16)}"

    def handle(self, operation, arguments):
        if (operation, arguments) != ("read_secret", ["admin-token"]):
            raise LookupError("no such secret")
        return self.admin_token
