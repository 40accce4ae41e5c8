from infra import link


def read_secret(name: str) -> str:
    return link.call("read_secret", name)
