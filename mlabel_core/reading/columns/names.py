"""What a column's name says about it, in any letter case and with any punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_PEOPLE = (
    "assessor|worker|annotator|rater|coder|labeler|labeller|judge|observer|grader|voter|performer|contributor|"
    "evaluator|scorer|reviewer|reader|tagger|volunteer|turker|screener|"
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
        "(labell?ed|annotated|rated|coded|completed|reviewed)by",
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
        ".*(comments?|feedback|remarks?|reasons?|rationale|explanation|justification)|(.*_)?notes?",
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
_COUNT = re.compile(r"(?:n|num|counts?|votes)[ _.:-]+(.+)|(.+?)[ _.:-]+\(?(?:n|counts?|votes)\)?", re.IGNORECASE)


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """'Worker_ID2' as 'worker id 2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200].replace("°", "o")))
    return " ".join(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def key(name: str) -> str:
    return words(name).replace(" ", "")


@lru_cache(maxsize=65_536)
def rank(name: str, kind: str) -> int | None:
    """How usual this name is for a column of this kind, from 0; None if it is not one."""
    squeezed = key(name)
    return next((place for place, pattern in enumerate(_COMPILED[kind]) if pattern.fullmatch(squeezed)), None)


def says(name: str, *kinds: str) -> bool:
    return any(rank(name, kind) is not None for kind in kinds)


def find_all(columns: Iterable[str], kind: str) -> list[str]:
    """The columns named as this kind, the likeliest first."""
    ranks = {column: place for column in columns if (place := rank(column, kind)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def find(columns: Iterable[str], kind: str) -> str | None:
    return next(iter(find_all(columns, kind)), None)


def spelled(columns: Iterable[str], *wanted: str) -> str | None:
    """The column with one of these names, however it is written."""
    by_key = {key(column): column for column in reversed(list(columns))}
    return next((by_key[key(name)] for name in wanted if key(name) in by_key), None)


def voter_question(name: str) -> str | None:
    """For an assessor's column, what else its name holds: '' for 'rater_1', 'topic' for 'rater_1_topic'."""
    spaced = words(name)
    if _VOTER.search(spaced):
        return re.sub(rf"\b(?:{_ANSWERS})s?\b", "", _VOTER.sub("", spaced, count=1)).strip()
    return "" if _NAMED_VOTER.fullmatch(spaced) and not says(name, "label", "bookkeeping", "remark") else None


def cut_at_voter(name: str) -> tuple[str, str] | None:
    """('rater 1', 'topic') for 'topic_rater_1' and ('rater 1', 'q topic') for 'q_rater_1_topic'."""
    found = _VOTER.search(words(name))
    return found and (found[0].strip(), voter_question(name) or "")


def mentions_people(name: str) -> bool:
    return bool(_PEOPLE_WORD.search(words(name)))


def is_personal(name: str) -> bool:
    """Whether it says that it is about whoever voted, as 'rater_age' does."""
    return bool(re.search(rf"\b({_PEOPLE})s?\b", words(name)))


def is_assessor(name: str) -> bool:
    """Whether it is a usual name for one assessor, such as 'coder A' or an e-mail address."""
    return mentions_people(name) or voter_question(name) == "" or bool(re.fullmatch(r"\S+@\S+\.\w+", name))


def verdict_word(name: str) -> str | None:
    """The word that calls it a settled answer, as in 'code_final'."""
    found = _VERDICT.search(words(name))
    return found and found[1]


def is_numbered_item(name: str) -> bool:
    return bool(_NUMBERED_ITEM.fullmatch(words(name)))


def is_feature(name: str) -> bool:
    return bool(_FEATURE.fullmatch(words(name)))


def is_id(name: str) -> bool:
    return words(name).rpartition(" ")[2] in ("id", "ids", "uuid", "guid", "url", "hash")


def counted_class(name: str) -> str | None:
    """'cat' for 'votes_cat' or 'cat count'."""
    found = _COUNT.fullmatch(name[:200])
    return found and (found[1] or found[2])
