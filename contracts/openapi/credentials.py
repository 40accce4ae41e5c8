"""What a caller presents to meet a security scheme."""

from collections.abc import Iterator, Mapping

from ..model import Json

_SWAGGER_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}


def credentials_of(scheme: Mapping[str, Json]) -> Iterator[str]:
    """Each way in which a caller can satisfy a security scheme."""
    kind = scheme.get("type")
    if kind == "apiKey":
        place, name = scheme.get("in"), str(scheme.get("name"))
        yield f"apiKey in {place} {name.lower() if place == 'header' else name}"
    elif kind in ("http", "basic"):
        yield f"http {str(scheme.get('scheme', 'basic')).lower()}"
    elif kind == "oauth2":
        flows, flow = scheme.get("flows"), str(scheme.get("flow"))
        flows = flows if isinstance(flows, Mapping) else {_SWAGGER_FLOWS.get(flow, flow): scheme}
        for name, urls in flows.items():
            if isinstance(urls, Mapping) and not str(name).startswith("x-"):
                yield f"oauth2 {name} at {urls.get('tokenUrl') or urls.get('authorizationUrl')}"
    else:
        yield f"{kind} {scheme.get('openIdConnectUrl', '')}".strip()
