"""The repository's README, which holds every rule that a player needs."""

from ...changes import AUTOMATIC
from ...traffic import HIGH_CENTS, LARGE_GROUP, LOW_CENTS, SMALL_GROUP
from ..levels import Level
from ..model import Company
from .names import company_names
from .text import fill

_README = """
    # $business

    `$producer` owns the $nouns. The other services use them, directly or through one another.

    | Folder | Holds |
    | --- | --- |
    | `services/<name>/` | `service.yaml`, code and tests. `app.py` sets the service up. |
    | `libs/<name>/` | Shared code. A service takes a library's new code when it is next deployed. |
    | `infra/` | The HTTP client, queue, store, clock and effects. It cannot be edited. |

    A running service has its own folder, `libs/`, `infra/`, FastAPI, pydantic and the standard
    library. It has no other service's code, no files, no network and no threads, so its handlers
    are `async`. Each has a store of its own. Its tests stub its neighbours.

    ## The $noun record, as `$producer` stores it

    | Field | Holds |
    | --- | --- |
    | `id` | Text. A newer record has a higher id. |
    | `$group` | The code by which lists are asked for |
    | `$label` | Text |
    | `$money` | Whole cents, above zero |
    | `$credit` | Whole cents, above zero. It is absent when there is none. |
    | `$status` | One of $statuses |
    | `$automatic` | Whether the system set that status, and not a person |
    | `$time` | An ISO time in UTC, in whole seconds. It ends in `+00:00`, which a request omits. |

    ## Outcomes

    An outcome is what leaves the company: the status and body of an answer to a public request, or
    a call to `infra.effects`. It belongs to the service that emits it. Logs, counters, stored
    records and messages between services are not outcomes.

    No outcome is ever meant to change. A service is **broken** when, on the same traffic and once
    the queues are empty, one of its outcomes is different, missing or extra. The order of outcomes
    does not matter, nor that of an object's keys, and 1.0 equals 1. The order of a list does.
    A service that only passes bad data on is not broken by that: the one whose outcome changes is.

    ## Traffic

    Public requests reach `$producer`'s `/imports` and `/announcements/...`. In the other services
    they reach every route but two kinds: webhooks, and routes that pass records on, whose paths
    have the form `/<name>/$plural...`. Only services call those. The requests come in this order:
    the import, then announcements and all the others, and last those that read stored records.

    The values are new each time, but the traffic always has:

    - $nouns with amounts of $low cents and of $high, none of them a whole number of dollars;
    - $nouns with and without `$credit`, and with times early and late in the day;
    - on each route, $statusCover
    - on each route that reads a list, one of $large $nouns and one of $small. The first
      of one has `$credit`, and the first of the other has none;
    - an unknown id, on each route that reads one $noun. Every other id that is asked for has been
      announced by every topic and webhook before stored records are read.

    ## Versions

    A request, an answer, a message or a stored record may carry a version number from 0 to 9, with
    which a migration can mark its forms. It is 0 unless it is given, and it is passed on only by
    code that does so. Nothing else travels beside a body. `infra` also names the caller, and can
    publish to chosen subscribers.

    ## Deploys

    A deploy takes the current files of the services that it names, with `libs/`. Edits to any
    other service have no effect. A service with `frozen: true` cannot be deployed.

    The **goal** of a ticket is checked on the real messages between services. On each operation or
    topic that the ticket lists, every exchange of the old system must still happen, with its status
    and body exactly in the new form, and with no copy in the old. Version numbers, further pages
    and older records are ignored. Exchanges with a frozen service may stay in the old form. A new
    route or topic may serve on the way, but must carry nothing at the goal. What the ticket does
    not list may be in any form. Tests are not judged.

    A repair must keep that goal too. It is judged by its end state alone. The queues start empty,
    and the stores hold what services wrote before the change, which must still be read rightly.
    They hold nothing that the broken system wrote.

    Any other deploy is played out, and one wrong outcome at any stage is an incident:

    - Old and new replicas of the named services serve side by side, in every combination along a
      request's path. Within one request, or one delivery of a message, a service keeps one version.
    - A message may be delivered at once, or wait in its queue until the next deploy.
    - Records that any earlier version stored are read at every stage.
    $rollback
"""
_ROLLBACK = """
    - The named services then roll back one version, mixed in the same way, and must cope with what
      the new version stored and published. Then they go forward again.
"""


def readme(company: Company, level: Level) -> str:
    vocabulary = company.vocabulary
    shape = vocabulary.shape
    ranges = {"low": LOW_CENTS, "high": HIGH_CENTS, "large": LARGE_GROUP, "small": SMALL_GROUP}
    has_every_status = company.subject.name == shape.status
    text = fill(
        _README,
        company_names(company),
        **{name: f"{low:,} to {high:,}" for name, (low, high) in ranges.items()},
        business=vocabulary.business,
        nouns=vocabulary.plural.replace("-", " "),
        money=shape.money,
        credit=shape.credit,
        status=shape.status,
        time=shape.time,
        automatic=AUTOMATIC,
        statusCover="every status, set by a person and by the system;"
        if has_every_status
        else "several statuses;",
        rollback=fill(_ROLLBACK, {}) * level.rollback,
    )
    return text + "\n"
