"""The task that holds a schema-valid request against its business rules.

A check is one rule at one place. It is made from a block: values, and two terms that could
complete the rule. The values keep it with one, and break it with the other. The checks to cross,
which get the breaking term, are a uniform sample. No half gives them away:

- The payload and the schemas are drawn without knowing which checks are crossed.
- A rule that shows one term (a fee, `>=` or `<=`, first or last) has its blocks in pairs, with
  the terms exchanged. So any term is shown as often in a crossed check as in a matched one.
- A cap has no such twin, since values that keep the lower cap keep the higher too. So the rule
  lists both caps, under two random keys of a selector such as `region`, and the payload names
  one key. Crossing swaps the two entries, which leaves the list as likely as it was.
- The rows of a table share their rule, so a shared term would make a crossed row the odd one out.
  Their terms are listed too, and each row has two keys of its own.
- No two rules of an object share a selector, or the key that is lenient in most would be the one
  that the payload names.

Every check can be crossed, and with the same chance, which is at most a fifth from level 3.
"""

from .scenarios import LEVELS, generate, warm_up

__all__ = ["LEVELS", "generate", "warm_up"]
