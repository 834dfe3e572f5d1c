"""What differs between embedding models: the prefixes that they were trained with, and their scale.

The weights and thresholds of recall are in the cosines of the default model, where unrelated texts have
about 0. With E5 they have 0.7. So any other model is asked for a few related and unrelated pairs, and its
cosines are mapped onto the default's.
"""

import re
from typing import NamedTuple


class Profile(NamedTuple):
    # It matches the model's name, or the path of its folder.
    pattern: str
    query_prefix: str = ""
    passage_prefix: str = ""
    # Whether the first token's state stands for the text. Otherwise the mean of all does.
    pools_first: bool = False


# From each model's card.
_KNOWN = (
    Profile(r"all-(?:minilm|mpnet)|multi-qa-minilm|paraphrase-(?:multilingual-)?(?:minilm|mpnet)"),
    Profile(r"\be5-(?:small|base|large)(?!-instruct)", "query: ", "passage: "),
    Profile(r"\bbge-\w+-en", "Represent this sentence for searching relevant passages: ", pools_first=True),
    Profile(r"nomic-embed-text-v1", "search_query: ", "search_document: "),
)
UNKNOWN = Profile("")
# The size of the default model's graph, by which a copy of it is known in a folder of any name.
DEFAULT_GRAPH_BYTES = 22_972_370

# A question and its answer. Each is unrelated to all the others.
PROBES = (
    ("which port does the database use?", "Postgres listens on 5433 in staging."),
    ("what food can't I eat?", "I am allergic to peanuts and shellfish."),
    (
        "why were the uploaded images rotated?",
        "Phone photos showed up sideways, so we read their EXIF data.",
    ),
    ("when is my sister's birthday?", "Mia turns thirty on the ninth of May."),
    ("how do we publish a release?", "Tag the commit, and the pipeline uploads the package."),
    ("where did I park the car?", "I left it on level three of the airport garage."),
)


class Scale(NamedTuple):
    """The mean likeness of the unrelated probes, and of the related ones."""

    unrelated: float
    related: float

    def onto(self, other: "Scale") -> tuple[float, float]:
        """Return the slope and the shift that map this scale onto another."""
        slope = (other.related - other.unrelated) / max(self.related - self.unrelated, 0.01)
        return slope, other.unrelated - slope * self.unrelated


# Those of the default model: for whole texts, and for a word beside the most similar word of a text.
TEXT_SCALE, WORD_SCALE = Scale(0.048, 0.421), Scale(0.092, 0.36)


def profile_of(name: str, graph_bytes: int) -> Profile:
    if graph_bytes == DEFAULT_GRAPH_BYTES:
        return _KNOWN[0]
    return next((one for one in _KNOWN if re.search(one.pattern, name.lower())), UNKNOWN)
