"""A policy that learns from each service's code in a workspace, and never sees the change."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ....server.core.episode import Episode
from ....server.families.workspace.scenarios import built_for
from ....workspace.building.generator import Built
from ..lazy import LazyPolicy, repositories
from ..lazy.policy import Means
from .features import Features

# A keyword, a method, an operator, a constant or a name that generated code has in any business.
_TOKEN = re.compile(
    r"\b(?:try|except|else|if|not|in|or|match|case|while|class|true|false|isinstance|settings)\b"
    r"|\.\w+\(|[<>=|*/]{1,2}|\b[A-Z]\w+|\b_\w+|row\[\"\w+|\b\d+\b"
)


def _features(built: Built) -> list[Features]:
    name = built.company.subject.name
    texts = (repositories.code_of(built, service) for service in built.company.services)
    return [
        {
            **Counter(_TOKEN.findall(text)),
            "length": len(text),
            "mentions": text.count(name),
            "indexes": text.count(f'["{name}"]'),
            "position": position,
        }
        for position, text in enumerate(texts)
    ]


def learn(episodes: Iterable[Episode]) -> LazyPolicy:
    """It needs scikit-learn."""
    from .classifier import Example, fit

    builts = (built_for(episode.options) for episode in episodes)
    chances = fit(
        [
            Example(number, features, service in built.victims)
            for number, built in enumerate(builts)
            for service, features in zip(built.company.services, _features(built), strict=True)
        ]
    )

    def ranked(built: Built) -> list[tuple[float, str]]:
        pairs = zip(chances(_features(built)), built.company.services, strict=True)
        return sorted(pairs, reverse=True)

    def everyone(built: Built, means: Means) -> Sequence[str]:
        return [service for _, service in ranked(built)]

    def likely(built: Built, means: Means) -> Sequence[str]:
        """A wrong first name costs nothing, since the reward stops at 0."""
        first, *rest = ranked(built)
        return [first[1], *(service for chance, service in rest if chance > 0.5)]

    paste = repositories.paste(everyone)
    scripts = {"review": repositories.flag(likely), "repair": paste, "shipping": paste}
    return LazyPolicy("code", scripts)
