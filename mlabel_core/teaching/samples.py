"""The sample data that ships with mlabel. scripts/build_samples.py rebuilds whatever is simulated."""

from dataclasses import dataclass, field
from typing import get_args

from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.support.paths import SAMPLE_DATA

_UCI_LICENCE = "CC BY 4.0 for the UCI data; MIT for the simulated votes."


@dataclass(frozen=True)
class SampleData:
    """What a sample is, where it comes from and how to read it. Its files are in sample_data/, under its slug."""

    title: str
    description: str
    source: str
    licence: str = "MIT, as mlabel itself."
    options: ReadOptions = field(default_factory=ReadOptions)
    judges: frozenset[str] = frozenset()


# Links hold the slugs, so a slug never changes.
SAMPLES = {
    "birds": SampleData(
        "Garden birds",
        "Finch, robin or wren? Four of six simulated assessors vote on each bird; one is an expert, one guesses and "
        "one takes most robins for finches. With only two features, you can watch the boundaries move.",
        "Simulated, measurements included.",
    ),
    "pets": SampleData(
        "A dozen pets",
        "Cat or dog? Twelve items and three made-up assessors: few enough to check by hand. One item is tied, and on "
        "another the majority is wrong.",
        "Made up: the measurements are model-written, and the votes and gold model-labelled.",
    ),
    "wine": SampleData(
        "Wine",
        "Real wines from three cultivars, with 13 chemical measurements. Three of six simulated assessors vote on "
        "each.",
        "Wine, by M. Forina and others, UCI Machine Learning Repository, as shipped with scikit-learn. "
        "The votes are simulated.",
        _UCI_LICENCE,
    ),
    "digits": SampleData(
        "Handwritten digits",
        "Real digits of 8 × 8 pixels, in ten classes. Three of twelve simulated assessors vote on each; one reads "
        "7 as 1, one 8 as 3 and one 9 as 4.",
        "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, "
        "as shipped with scikit-learn. The votes are simulated.",
        _UCI_LICENCE,
    ),
    "tickets": SampleData(
        "Support tickets",
        "Short texts about billing, delivery or logging in, whose words are the features. Three of five simulated "
        "assessors vote on each.",
        "The texts are model-written, their gold is model-labelled and the votes are simulated.",
    ),
    "diagnoses": SampleData(
        "Psychiatric diagnoses",
        "Real ratings: six psychiatrists diagnosed each of 30 patients. They were not the same six throughout, so "
        "the table holds counts and names no assessors. It has no features and no gold.",
        "J. L. Fleiss, Measuring nominal scale agreement among many raters, Psychological Bulletin 76 (1971), "
        "counted from the copy in the PyPI package pyirr.",
        "Published figures with no licence of their own. pyirr is GPL-3.0, and none of its files is included.",
        ReadOptions(layout="counts"),
    ),
    "street": SampleData(
        "Street camera",
        "Hierarchical labels such as animal/cat. Most votes say only animal or vehicle, and length and speed settle "
        "the rest.",
        "Simulated, measurements included.",
        options=ReadOptions(class_separator="/"),
    ),
    "headlines": SampleData(
        "A simulated coding sheet",
        "Five questions about each of 90 headlines, answered by three simulated assessors. They agree well on the "
        "topic and less on the tone, and importance is a rating from 1 to 5.",
        "The headlines are put together from model-written phrases, and the votes are simulated.",
    ),
    "camps": SampleData(
        "Two simulated camps",
        "Is this joke harmless, rude or offensive? Two camps of twelve simulated assessors take offence about equally "
        "often, but at different jokes. An item has from 2 to 24 votes.",
        "Simulated. There are no jokes, only their ids.",
    ),
    "dices350": SampleData(
        "Chatbot safety",
        "Real opinions: 123 people judged each of 350 conversations. The table holds their counts, without the "
        "conversations, and has no gold, since people differ on what is unsafe.",
        "DICES-350, by L. Aroyo and others (2023), Google, counted from the copy in JUDGE-BENCH.",
        "CC BY 4.0, creativecommons.org/licenses/by/4.0.",
        ReadOptions(layout="counts"),
    ),
    "judges": SampleData(
        "Three simulated judges",
        "Is this multiplication right? Three simulated judges pass or fail 1,500 replies from three systems, and "
        "simulated people check a random 300. One judge is careful, and two let the same near misses pass.",
        "Simulated: the replies, the judges and the people. No language model was asked.",
        judges=frozenset({"sim-judge-careful", "sim-judge-lenient", "sim-judge-twin"}),
    ),
    "llmfao": SampleData(
        "Which answer is better?",
        "Real comparisons: 124 people chose between the answers of 59 language models, two at a time, on 13 prompts. "
        "Two models judged the same pairs, and one of them favours the left.",
        "LLMFAO, by Dmitry Ustalov (2023), on answers gathered by llmonitor.com. The people's ids are replaced.",
        "CC BY 4.0, creativecommons.org/licenses/by/4.0.",
        judges=frozenset({"gpt3", "gpt4"}),
    ),
    "spans": SampleData(
        "Names in sentences",
        "Four of five simulated assessors mark the people, places and companies in each of 60 sentences. One misses "
        "half, one marks too much and one takes in the word before.",
        "The sentences are put together from model-written phrases, and the spans are simulated.",
    ),
    "boxes": SampleData(
        "Boxes in a street",
        "Four of five simulated assessors draw boxes around cars, bicycles and people in each of 30 scenes.",
        "Simulated. There are no pictures, so the boxes stand on a blank frame.",
    ),
}
DEFAULT_SAMPLE = "birds"


def sample_uploads(slug: str) -> tuple[Upload, ...]:
    """Returns a tuple of a sample's files as Uploads. Each file is named for its role, and judges.csv holds votes."""
    roles: dict[str, FileRole] = {role: role for role in get_args(FileRole)} | {"judges": "votes"}
    paths = {SAMPLE_DATA / slug / f"{name}.csv": role for name, role in roles.items()}
    return tuple(Upload(path.name, path.read_bytes(), role) for path, role in paths.items() if path.exists())
