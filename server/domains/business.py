"""Turn a business domain's data file into services with believable endpoints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ..randomness import RandomSource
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
from .templates import Endpoint, Material, Service, Template, Values, camel_case, pascal_case

_CAMEL_CASE_SHARE = 0.3
_ESSENTIAL_AUTH_FIELDS = 3
_IDENTIFIER = FieldEntry(aka="uid", about="Identifies this record.", format="uuid")


def draw_material(split: Split, rng: RandomSource) -> Material:
    return _material(split, rng.below(len(domains(split))), rng.random() < _CAMEL_CASE_SHARE)


def materials(split: Split) -> list[Material]:
    """Everything that `draw_material` can give."""
    indexes = range(len(domains(split)))
    return [_material(split, index, camel) for index in indexes for camel in (False, True)]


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
        services=tuple(
            replace(business.service(name, resource), **_consumers(domain, name))
            for name, resource in domain.resources.items()
        ),
        auth_services=tuple(oauth.auth_service(*entry) for entry in auth().resources.items()),
        form=domain.form,
        spell=spell,
    )


def generic_consumers(noun: str, nouns: str) -> dict[str, Any]:
    """The `readers` and `writers` of a `Service` that any company has."""
    groups = {"readers": common().readers, "writers": common().writers}
    return {
        role: {name: about.format(noun=noun, nouns=nouns) for name, about in members.items()}
        for role, members in groups.items()
    }


def _consumers(domain: Domain, resource: str) -> dict[str, Any]:
    groups = generic_consumers(domain.resources[resource].noun, domain.resources[resource].nouns)
    for name, consumer in domain.consumers.items():
        if resource in (*consumer.reads, *consumer.writes):
            for members in groups.values():
                members.pop(name, None)
            groups["writers" if resource in consumer.writes else "readers"][name] = consumer.about
    return groups


def _values(entry: FieldEntry, host: str) -> Values:
    kinds = {"integer": entry.integer, "number": entry.number, "boolean": entry.flag}
    return Values(
        next((kind for kind, given in kinds.items() if given), "string"),
        texts=entry.text or (),
        enum=entry.enum or (),
        code=entry.code or "",
        format=entry.format or "",
        bounds=entry.integer or entry.number,
        fixed=entry.fixed,
        step=entry.step or 1,
        host=host,
    )


@dataclass(frozen=True)
class _Builder:
    catalogue: Catalogue
    host: str
    scopes: tuple[str, ...]
    spell: Callable[[str], str]
    # Many bodies share a field, and the generators keep what they work out for each template.
    _made: dict[tuple[str, FieldEntry], Template] = field(default_factory=dict)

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
            replace(self._scalar(entry.aka, entry), name=header, aka="")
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
        for key in fields.items():
            if key not in self._made:
                self._made[key] = self._scalar(*key)
        return tuple(self._made[key] for key in fields.items())

    def _scalar(self, name: str, entry: FieldEntry) -> Template:
        if entry.enum and "$scope" in entry.enum:
            entry = entry.model_copy(update={"enum": self.scopes})
        return Template(
            self.spell(name),
            self.spell(entry.aka),
            many=entry.many,
            values=_values(entry, self.host),
            about=entry.about,
        )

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
