"""Turn a business domain's data file into services with believable endpoints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from ..dice import Dice
from .domain_files import (
    Catalogue,
    Domain,
    FieldEntry,
    ResourceEntry,
    Split,
    auth,
    common,
    domains,
    field_names,
)
from .scalars import declarer
from .templates import Endpoint, Material, Service, Template, camel_case, pascal_case

_CAMEL_CASE_SHARE = 0.3
_ESSENTIAL_AUTH_FIELDS = 3
_IDENTIFIER = FieldEntry(aka="uid", format="uuid")


def draw_material(split: Split, rng: Dice) -> Material:
    return _material(split, rng.below(len(domains(split))), rng.random() < _CAMEL_CASE_SHARE)


@cache
def _material(split: Split, index: int, camel: bool) -> Material:
    return domain_material(domains(split)[index], camel_case if camel else str)


def domain_material(domain: Domain, spell: Callable[[str], str] = str) -> Material:
    scopes = tuple(
        f"{resource.plural}:{right}"
        for resource in domain.resources.values()
        for right in ("read", "write")
    )
    business = _Builder(domain, domain.host, scopes, spell)
    # OAuth's names are fixed by its RFCs, whatever the house style.
    oauth = _Builder(auth(), domain.host, scopes, str)
    return Material(
        services=tuple(business.service(*entry) for entry in domain.resources.items()),
        consumers={**common().consumers, **domain.consumers},
        auth_services=tuple(oauth.auth_service(*entry) for entry in auth().resources.items()),
        form=domain.form,
        spell=spell,
    )


@dataclass(frozen=True)
class _Builder:
    catalogue: Catalogue
    host: str
    scopes: tuple[str, ...]
    spell: Callable[[str], str]

    def service(self, name: str, resource: ResourceEntry) -> Service:
        own = self._members(resource)
        taken = {*field_names(resource.fields), *resource.parts, *resource.variants}

        def generic(fields: Mapping[str, FieldEntry]) -> tuple[Template, ...]:
            return self._scalars({n: e for n, e in fields.items() if not taken & {n, e.aka}})

        title = pascal_case(name)
        sent = Template("", children=own + generic(common().request_fields), title=f"{title}Input")
        read_only = generic({"id": _IDENTIFIER, **common().response_fields})
        stored = Template("", children=read_only[:1] + own + read_only[1:], title=title)
        query = generic(common().query_parameters)
        headers = tuple(
            Template(header, declare=declarer(entry.aka, entry, self.host))
            for header, entry in common().response_headers.items()
        )
        collection = f"/{resource.plural}"
        member = f"{collection}/{{{self.spell(f'{name}_id')}}}"
        actions = [f"{member}/{action.replace('_', '-')}" for action in resource.actions]
        endpoints = (
            Endpoint("POST", collection, "201", sent, stored, headers=headers),
            Endpoint("GET", collection, "200", None, replace(stored, many=True), query, headers),
            Endpoint("GET", member, "200", None, stored, headers=headers),
            Endpoint("PUT", member, "200", sent, stored, headers=headers),
            Endpoint("PATCH", member, "200", sent, stored, headers=headers),
            Endpoint("DELETE", member, "204", headers=headers),
            Endpoint("POST", f"{collection}/validate", "200", sent, stored, headers=headers),
            *(Endpoint("POST", path, "200", None, stored, headers=headers) for path in actions),
        )
        return Service(resource.service, endpoints, resource.plural)

    def auth_service(self, name: str, resource: ResourceEntry) -> Service:
        members = tuple(
            replace(member, essential=index < _ESSENTIAL_AUTH_FIELDS)
            for index, member in enumerate(self._members(resource))
        )
        request = Template("", children=members, title=pascal_case(name))
        endpoint = Endpoint("POST", f"/{resource.plural}", request=request)
        return Service(resource.service, (endpoint,), resource.plural)

    def _members(self, resource: ResourceEntry) -> tuple[Template, ...]:
        return (
            *self._scalars(resource.fields),
            *map(self._part, resource.parts),
            *map(self._variant, resource.variants),
        )

    def _scalars(self, fields: Mapping[str, FieldEntry]) -> tuple[Template, ...]:
        return tuple(self._scalar(name, entry) for name, entry in fields.items())

    def _scalar(self, name: str, entry: FieldEntry) -> Template:
        if entry.enum and "$scope" in entry.enum:
            entry = entry.model_copy(update={"enum": self.scopes})
        declare = declarer(name, entry, self.host)
        return Template(self.spell(name), self.spell(entry.aka), declare, many=entry.many)

    def _part(self, name: str) -> Template:
        part = self.catalogue.parts[name]
        children = (*self._scalars(part.fields), *map(self._part, part.parts))
        return Template(self.spell(name), children=children, title=part.title, many=part.many)

    def _variant(self, name: str) -> Template:
        variant = self.catalogue.variants[name]
        title = pascal_case(name)
        branches = tuple(
            Template(tag, children=self._scalars(fields), title=pascal_case(tag) + title)
            for tag, fields in variant.branches.items()
        )
        return Template(
            self.spell(name), children=branches, tag=self.spell(variant.tag), title=title
        )
