"""What a column's name says about it, in any letter case and with any punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

_PEOPLE = (
    "assessor|worker|annotator|rater|coder|labeler|labeller|judge|observer|grader|voter|performer|contributor|"
    "evaluator|scorer|reviewer|reader|tagger|volunteer|turker|screener|marker|"
    "[ck]odierer(?:in)?|bewerter(?:in)?|gutachter(?:in)?|beurteiler(?:in)?|codeu(?:r|se)|annotat(?:eur|rice|ore)|"
    "[ée]valuat(?:eur|rice)|juge|codificadora?|anotadora?|evaluadora?|avaliadora?|juez|valutatore|beoordelaar|"
    "kodlayıcı|puanlayıcı|penilai|разметчик|кодировщик|аннотатор|编码员|评分者|标注者|标注员|評価者|評定者|평가자"
)
_MAYBE_PEOPLE = (
    "user|respondent|participant|student|expert|doctor|pathologist|radiologist|model|llm|author|experte|uzman|эксперт"
)
_ANSWERS = "label|answer|rating|vote|annotation|response|judgment|judgement|choice"
_THINGS = (
    "unit|example|instance|sample|document|doc|image|img|tweet|sentence|message|post|comment|review|stimulus|object|"
    "case|patient|record|clip|video|audio|photo|picture|article|essay|pair|segment|utterance|subject|question"
)
_ID = "(id|ids|name|no|nr|number|key|index|idx|code)?"

# Each kind's patterns are in order of preference, and match a name less its case, spaces and punctuation.
_PATTERNS = {
    "item": (
        f"item{_ID}",
        f"task{_ID}",
        f"({_THINGS}|text|hit|data)(id|ids|no|nr|number|key|index|idx)",
        "id|uid|uuid|guid|key",
        f"({_THINGS.replace('|comment', '')})(name)?",
        "file(name|path)?|(image|img|audio|video)?(url|path)|index|idx|row|no|nr",
    ),
    "assessor": (
        f"({_PEOPLE})({_ID}|email)",
        "(labell?ed|annotated|rated|coded|completed|reviewed)by|assignedto|assignee",
        f"({_MAYBE_PEOPLE})({_ID}|email)",
    ),
    "person": ("e?mail(address)?|e?mailadresse", "(your|full|first|last|nick)?name|whatisyourname|initials|who"),
    "label": (
        f"({_PEOPLE}|assigned|given|class)?({_ANSWERS})s?(id|name|value)?",
        "class|category|code|grade|decision|verdict|tag",
        "score|value|result|output|urteil|bewertung|kategorie|[ée]tiquett?[ea]|cat[ée]gor(ie|[ií]a)|r[óo]tulo|etiket|"
        "метка|оценка|标签|ラベル|라벨",
    ),
    "candidates": ("candidates?(labels?|class(es)?|set)?|(possible|partial)(labels|classes)",),
    "gold": (
        "(gold(en)?(standard)?|groundtruth|truth|gt|answerkey)(label|class|answer|category|value)?",
        "(true|correct|actual|reference|known)(label|class|answer|category)|ytrue",
        "(?!is).+(gold|groundtruth)|gold(?!en).+",
    ),
    "time": (
        "(updated|modified|submitted|completed)(at|on|time)?|(submit|completion|end)(time|date)",
        "time(stamp)?|date(time)?|ts|(created|labell?ed|annotated|rated|voted)(at|on)|created",
    ),
    "round": (
        "(annotation|coding|rating)?(round|wave|pass|repeat|repetition|attempt|runde|ronda|ronde)(id|no|nr|number|name)?",
    ),
    "count": ("count|counts|n|freq|frequency|(n|num|numberof)votes|votecount",),
    "total": ("(grand|row)?totals?(votes|count)?|sum|n|(n|num|numberof)(votes|raters|annotators|ratings)",),
    "question": (
        "(question|criterion|criteria|aspect|dimension|attribute)(id|name)?",
        "frage|merkmal|kriterium|crit[èe]re|crit[eé]rio|pregunta|pergunta|domanda|vraag|soru|ölçüt|вопрос|критерий|问题|维度",
    ),
    "text": (
        "(item|full|raw|tweet|message|comment|review|input|question)?text[0-9]?|content|body|sentence[0-9]?|message|"
        "tweet|review|prompt|premise|hypothesis|title|description|utterance|passage|headline|abstract",
        "text[eo]|testo|tekst|metin|текст|文本|テキスト",
    ),
    "parent": ("(parent|super|broader)(class|label|category|id|name)?",),
    "child": ("(child|sub|narrower)(class|label|category|id|name)?", "class|label|category|name|id"),
    "remark": (
        ".*(comments?|feedback|remarks?|reasons?|rationale|explanation|justification)|.*notes|(.*[0-9])?note",
        "(kommentar|anmerkung|bemerkung|notiz)(en?)?|commentaires?|remarques?|coment[aá]rios?|observaciones|opmerking(en)?|"
        "комментарий|примечание|备注|備考",
    ),
    # About one vote, so neither an answer nor a fact about the item.
    "bookkeeping": (
        ".*(duration|seconds|timespent|timetaken|leadtime|worktime)(s|ms|sec)?|"
        "repeat|repetition|round|attempt|trial|session|batch|status|agreement|ip(address)?",
        ".*(confidence|certainty)s?|trust",
    ),
    # Worked out from the votes or by a model: as a feature it would leak the answer.
    "derived": (
        ".*(majority|consensus|adjudicat|aggregat|predict|agreement|agreed|resolved|entropy).*|"
        "final.*|.*maj|mean|median|mode|average|avg|agree|match|tied|target|y",
    ),
    "private": (
        "(.*address|e?mail|ip|phone|country|city|region|town|place|location|(zip|post|postal)(code)?|zipcode|"
        "(location)?(lat|latitude|lon|lng|longitude))|split|fold",
    ),
}
_COMPILED = {kind: [re.compile(pattern) for pattern in patterns] for kind, patterns in _PATTERNS.items()}

_VOTER = re.compile(
    rf"(?:^| )(?:(?:{_PEOPLE}|{_MAYBE_PEOPLE}|{_ANSWERS}|ann|annot|human) (?:no )?(?:\d+|[a-z]|one|two|three)|"
    rf"(?:\d+|first|second|third) (?:{_PEOPLE}))(?= |$)"
)
_NAMED_VOTER = re.compile(rf"(?:{_PEOPLE}) (?!id$|name$|count$|email$|type$|age$|gender$)\w+")
_NUMBERED_ITEM = re.compile(rf"(?:item|q|task|text|no|nr|{_THINGS})(?: no| nr| id)? \d+(?: .*)?")
_FEATURE = re.compile(r"(?:x|f|pc|dim|feat|feature|pixel|emb|embedding|attr|attribute|var)(?: \d+)+|[xyz]|feature .*")
# Roots, so that they hold in the languages that share them.
_VERDICT = re.compile(
    r"\b(final|[ck]onsens|definit|adjudic|re[ck]oncil|resol[uv]|agreed|majori|gold|merged|combined|master|maj\b|"
    r"m[ae][iy]or[ií]a|maggioranza|mehrheit|einigung|endg[uü]ltig|meerderheid|ostateczn|nihai|akhir|итог|финал|консенсус|"
    r"(?:\w*(?:最终|最終|共识|多数|合意|최종|결론|합의|다수)))\w*"
)
_PEOPLE_WORD = re.compile(rf"\b({_PEOPLE}|{_MAYBE_PEOPLE}|human|ann|annot|obs)s?\b")
_MODEL = re.compile(r"\b(llm|(chat ?)?gpt|claude|gemini|llama|mistral|mixtral|qwen|deepseek|gemma|sonnet|opus)\b")
# Common first names that are not also words.
_NAMES = """aaron adam
    ahmed aisha alan alex alexander ali alice alicia amanda amelia amir amy ana andre andrea andreas andrew
    andy angela ann anna anne anton antonio arjun barbara becky ben benjamin beth bo bob brian bruno carl carla carlos
    carmen carol caroline catherine charlie charlotte chen chi chiara chloe chris christian christina claire clara
    claudia cy dan dana daniel daniela dave david dee diana diego elena elisa elizabeth ellen emil emily emma eric erik
    erin eva eve fatima felix fernando francesca gabriel george giulia greg hana hannah hans harry helen henry hugo ian
    ines isabel ivan jack jacob jake james jan jane jason javier jean jeff jen jennifer jenny jess jessica jim joao joe
    johannes john jon jonas jorge jose josh juan julia julian julie kai karen karl kate katie ken kevin kim lars laura
    lauren lea lee lena leo li lin linda lisa liz luca lucas lucia lucy luis lukas luke marc marco maria marie mario
    marta martin mary matt matthew maya megan mei mia michael michelle miguel mike mohammed monica nadia natalie nick
    nicolas nicole nina noah nora olga oliver olivia omar oscar pablo patrick paul paula pedro peter philip pierre priya
    rachel rahul raj rebecca richard rob robert ryan sam samuel sandra sara sarah scott sean simon sofia sophia sophie
    stefan stephanie steve susan thomas tim tobias tom tony victor wei william xin yan yuki zoe"""
_FIRST_NAMES = frozenset(_NAMES.split())
_ABOUT_PEOPLE = {"count", "type", "age", "gender", "num", "number", "notes", "comment", "time", "confidence"}
_COUNT = re.compile(r"(?:n|num|counts?|votes)[ _.:-]+(.+)|(.+?)[ _.:-]+\(?(?:n|counts?|votes)\)?", re.IGNORECASE)


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """Returns a heading as words in lower case with spaces between them: 'worker id 2' for 'Worker_ID2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200].replace("°", "o")))
    return " ".join(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def key(name: str) -> str:
    """Returns a heading in lower case, without spaces or punctuation."""
    return words(name).replace(" ", "")


@lru_cache(maxsize=65_536)
def rank(name: str, kind: str) -> int | None:
    """Returns a heading's rank among the usual names for a kind of column, with 0 the most usual, or else None."""
    squeezed = key(name)
    return next((place for place, pattern in enumerate(_COMPILED[kind]) if pattern.fullmatch(squeezed)), None)


def says(name: str, *kinds: str) -> bool:
    """Returns whether a heading is a usual one for any of these kinds of column."""
    return any(rank(name, kind) is not None for kind in kinds)


def find_all(columns: Iterable[str], kind: str) -> list[str]:
    """Returns the columns whose headings are usual for a kind of column, such as "assessor", the likeliest first."""
    ranks = {column: place for column in columns if (place := rank(column, kind)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def find(columns: Iterable[str], kind: str) -> str | None:
    """Returns the column whose heading is the most usual for a kind of column, such as "assessor", or None."""
    return next(iter(find_all(columns, kind)), None)


def spelled(columns: Iterable[str], *wanted: str) -> str | None:
    """Returns the heading that matches the first of the wanted names to be found, or None.

    An exact match comes first, and otherwise case, spaces and punctuation are ignored.
    """
    exact = {column: column for column in columns}
    by_key = {key(column): column for column in reversed(exact)}
    return next((exact.get(name, by_key[key(name)]) for name in wanted if key(name) in by_key), None)


def voter_question(name: str) -> str | None:
    """Returns the words beside the assessor's name in a heading, or None if the heading names no assessor.

    They are '' for 'rater_1' and 'topic' for 'rater_1_topic'.
    """
    spaced = words(name)
    if _VOTER.search(spaced):
        return re.sub(rf"\b(?:{_ANSWERS})s?\b", "", _VOTER.sub("", spaced, count=1)).strip()
    return "" if _NAMED_VOTER.fullmatch(spaced) and not says(name, "label", "bookkeeping", "remark") else None


def cut_at_voter(name: str) -> tuple[str, str] | None:
    """Returns a pair of the assessor in a heading and the rest, as ('rater 1', 'q topic') for 'q_rater_1_topic'.

    It is None if the heading has no numbered or lettered assessor.
    """
    found = _VOTER.search(words(name))
    return found and (found[0].strip(), voter_question(name) or "")


def mentions_people(name: str) -> bool:
    """Returns whether a heading has a word such as rater, coder or user."""
    return bool(_PEOPLE_WORD.search(words(name)))


def is_personal(name: str) -> bool:
    """Returns whether a heading says that it is about whoever voted, as 'rater_age' does."""
    return bool(re.search(rf"\b({_PEOPLE})s?\b", words(name)))


def is_model(name: str) -> bool:
    """Returns whether a name is that of a language model or a judge, such as 'gpt-4o' or 'llm_judge'."""
    return bool(_MODEL.search(words(name)))


@lru_cache(maxsize=4096)
def person_strength(name: str) -> float:
    """Returns a number for how surely a name is a person's: 1 for 'coder A', less for a first name, 0 for a word."""
    parts = words(name).split()
    if is_id(name) or says(name, "total", "remark") or (len(parts) > 1 and not _ABOUT_PEOPLE.isdisjoint(parts[1:])):
        return 0.0
    if is_model(name) or re.fullmatch(r"\S+@\S+\.\w+|A[0-9A-Z]{11,13}", name):
        return 1.0
    if mentions_people(name) and not re.search(rf"\b({_PEOPLE}|{_MAYBE_PEOPLE})s\b", words(name)):
        # In "coder 2 label" the rest says who, and in "human sweetness" it may as well say what.
        rest = [part for part in parts if not (mentions_people(part) or says(part, "label") or part in _FIRST_NAMES)]
        is_who = all(len(part) < 4 or part.isdigit() or part in ("first", "second", "third") for part in rest)
        return 1.0 if is_who else 0.5 if is_personal(name) or _VOTER.search(words(name)) else 0.3
    if not _FIRST_NAMES.isdisjoint(parts):
        return 0.8
    is_initials = re.fullmatch(r"[A-Z]{1,3}|[a-z]|[a-hj-mor-suwA-HJ-MOR-SUW][ _]?\d+|([A-Z]\.){2,3}", name.strip())
    return 0.5 if is_initials or voter_question(name) == "" else 0.0


def id_strength(name: str) -> float:
    """Returns how usual a heading is for an item's id, from 0 to 1."""
    if (place := rank(name, "item")) is not None:
        return (1.0, 0.95, 0.9, 0.8, 0.6, 0.5)[place]
    return 0.7 if is_id(name) and not mentions_people(name) else 0.3 if says(name, "text") else 0.0


def is_never_answer(name: str) -> bool:
    """Returns whether a heading says that its column is an id, a remark, a feature or other bookkeeping."""
    if (says(name, "label") and not is_id(name)) or is_model(name) or key(name) == "labelid":
        return False
    is_kept = (rank(name, "bookkeeping") == 0 or rank(name, "assessor") in (0, 1)) and voter_question(name) is None
    is_other = says(name, "remark", "time", "private", "gold", "total", "text", "count") or is_feature(name)
    return is_kept or is_other or id_strength(name) >= 0.7 or mentions_verdict(name)


def is_verdict(name: str) -> bool:
    """Returns whether a heading says that its column was made from the votes, as 'majority' does."""
    is_made = mentions_verdict(name) or (says(name, "derived") and key(name) not in ("target", "y"))
    is_summary = re.search(r"\b(consensus|majority|mean|avg|average|median)\b", words(name))
    return bool(is_summary or (is_made and voter_question(name) is None))


def label_strength(name: str) -> float:
    """Returns how usual a heading is for a column of answers, from 0 to 1."""
    return {0: 1.0, 1: 0.8, 2: 0.6, None: 0.0}[rank(name, "label")]


def mentions_verdict(name: str) -> bool:
    """Returns whether a name has a word for a settled answer, as 'code_final' and 'consensus' do."""
    return bool(_VERDICT.search(words(name)))


def is_numbered_item(name: str) -> bool:
    """Returns whether a heading is like "photo 1" or "Q12"."""
    return bool(_NUMBERED_ITEM.fullmatch(words(name)))


def is_feature(name: str) -> bool:
    """Returns whether a heading is like "x1" or "pixel_12"."""
    return bool(_FEATURE.fullmatch(words(name)))


def is_id(name: str) -> bool:
    """Returns whether a heading ends in a word such as id or url."""
    return words(name).rpartition(" ")[2] in ("id", "ids", "uuid", "guid", "url", "hash")


def counted_class(name: str) -> str | None:
    """Returns the class whose votes a heading says that it counts, as 'cat' for 'votes_cat', or None."""
    found = _COUNT.fullmatch(name[:200])
    return found and (found[1] or found[2])


def question_in(column: str, questions: Sequence[str]) -> str | None:
    """Returns the longest of the questions' names that a column's heading contains, or None."""
    within = [name for name in questions if f" {words(name)} " in f" {words(column)} "]
    return spelled(questions, column) or max(within, key=len, default=None)
