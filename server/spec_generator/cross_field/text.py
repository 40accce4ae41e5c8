"""Complete a rule's condition and its wording."""

from ....contracts.model import Json
from .forms import Rule
from .kinds import TERM


def with_term(rule: Rule, term: Json) -> tuple[str, str]:
    return _complete(rule, str(term).format(*rule.names), rule.pattern.describe(term))


def with_lookup(rule: Rule, selector: str, terms: dict[str, Json]) -> tuple[str, str]:
    """The term depends on the selector's key. Booleans become the list of the true ones' keys."""
    if isinstance(next(iter(terms.values())), bool):
        keys = [key for key, term in terms.items() if term]
        return _complete(rule, f"self.{selector} in {keys}", f"{selector} is {' or '.join(keys)}")
    # Python writes a dict of plain keys and whole numbers as CEL writes a map.
    return _complete(rule, f"{terms}[self.{selector}]", f"the figure listed under its {selector}")


def _complete(rule: Rule, source: str, words: str) -> tuple[str, str]:
    return rule.condition.replace(TERM, source), rule.wording.replace(TERM, words)
