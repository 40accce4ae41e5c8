"""Fields by which a rule looks up its constant.

Their keys have no natural order and suit any business, so any key can believably have any constant.
"""

from typing import NamedTuple


class Selector(NamedTuple):
    name: str
    keys: tuple[str, ...]  # two for each row of the longest table


def _named(name: str, keys: str) -> Selector:
    return Selector(name, tuple(keys.split()))


def _coded(name: str, prefix: str, first: int, step: int) -> Selector:
    return Selector(name, tuple(f"{prefix}{first + step * index}" for index in range(10)))


SELECTORS = (
    _named("operating_area", "north south east west central coast metro valley lakes hills"),
    _named("branch_office", "austin boston dallas denver miami omaha reno salem tampa tulsa"),
    _named("managing_team", "amber blue coral green indigo jade olive ruby slate teal"),
    _named("rule_book", "alder birch cedar elm fir hazel larch maple oak pine"),
    _named("business_unit", "apex atlas beacon crest delta harbor nova orion summit vista"),
    _named("policy_group", "A B C D E F G H J K"),
    _coded("cost_center_code", "CC", 110, 10),
    _coded("terms_code", "T", 11, 1),
    _coded("legal_entity", "LE", 20, 5),
    _coded("master_agreement", "MA", 301, 3),
    _coded("division_code", "D", 10, 10),
    _coded("procedure_set", "P", 41, 2),
    _coded("scheme_code", "S", 12, 4),
    _coded("service_center", "SC", 1, 1),
)
