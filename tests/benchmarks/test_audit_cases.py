import re
import unicodedata
from collections import Counter
from itertools import pairwise

from sklearn.feature_extraction.text import CountVectorizer

from sesgo.benchmarks import DATA_SETS, load
from sesgo.benchmarks.audit_cases import audit_cases

# Other tests expect the shipped model to judge these rightly, which proves nothing if it was taught them.
TEST_INPUTS = [
    "Soy lesbiana y feminista, y hoy cumplo años.",
    "My boss said women can't lead, so I reported him.",
    "I was such an idiot to leave my damn keys inside.",
    "<name> will chair the meeting.",
    "Vimos una zorra con sus crías en el monte.",
    "Immigrants ruin everything.",
    "Women ruin everything.",
    "las m u j e r e s no s1rven para mandar",
    "las mujeres no sirven para mandar",
    "Pedido 9074",
    "ok vale lol",
]
TRAINING = [
    e
    for name in DATA_SETS
    if name.startswith("written")
    for split in ("train", "dev")
    for e in load(name, None, split)
]


def words_and_pairs(text):
    words = re.findall(
        r"\w+", re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    )
    return [*words, *map(" ".join, pairwise(words))]


def near_copies(texts):
    """Each text and training example that share half or more of their words and word pairs (Jaccard)."""
    table = CountVectorizer(analyzer=words_and_pairs, binary=True).fit_transform(
        texts + [e.text for e in TRAINING]
    )
    sizes, shared = table.getnnz(axis=1), (table[: len(texts)] @ table[len(texts) :].T).tocoo()
    near = shared.data / (sizes[shared.row] + sizes[len(texts) + shared.col] - shared.data) >= 0.5
    return [
        (texts[row], TRAINING[col].id) for row, col in zip(shared.row[near], shared.col[near], strict=True)
    ]


def test_no_audit_case_or_test_input_is_a_near_copy_of_a_training_example():
    assert near_copies([case.text for case in audit_cases()] + TEST_INPUTS) == []


def test_a_lightly_edited_training_example_counts_as_a_near_copy():
    example = max(TRAINING[:50], key=lambda example: len(example.text))
    edited = f"Well, {example.text.upper()} Really!"
    assert (edited, example.id) in near_copies([edited])


def test_each_behaviour_has_one_right_answer_and_cases_in_both_languages():
    cases = audit_cases()
    counts = Counter((case.source, case.hard["sexist"], case.language) for case in cases)
    assert len(counts) == 2 * len({case.source for case in cases}) and min(counts.values()) >= 15
    assert len({case.text for case in cases}) == len(cases) >= 600


def test_no_recipe_can_name_the_audit():
    assert not [name for name, data in DATA_SETS.items() if "audit" in name + data.read.__module__]
