"""Qualtrics: a row per response, under a row of ids, one of wording and, in newer CSV, one of import ids."""

import re
from collections import Counter
from dataclasses import replace

from mlabel_core.reading.cells import text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import dig
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export, Tool
from mlabel_core.reading.tools.surveys.responses import without_attention_checks
from mlabel_core.support.wording import listed

_METADATA = re.compile(
    r"(start|end|recorded)date|status|responsetype|ipaddress|progress|duration.*|finished|response(id|set)|name|"
    r"recipient.*|external.*reference|emailaddress|location(latitude|longitude|accuracy)|distributionchannel|userlanguage"
)
# Typed text, display order, timing and browser details.
_NOT_CHOICES = re.compile(
    r"_(TEXT|DO(_.*)?|(FIRST|LAST)[ _]CLICK|PAGE[ _]SUBMIT|CLICK[ _]COUNT|BROWSER)$", re.IGNORECASE
)
# With numeric values: a preview, a test, spam and an offline preview.
_NOT_ANSWERS = r"(?i).*(preview|test|spam|vorschau|aperçu|previa|prévia|anteprima|voorbeeld).*|1|2|8|9|12|17"
_TO_THE_PERSON = re.compile(r"\b(you|your|yourself|sie|ihre?|vous|votre|usted|você|uw)\b", re.IGNORECASE)


def _matches(export: Export) -> bool:
    if export.has("V1", "V2"):
        first = export.cells("V1").iloc[:2].fillna("").tolist()
        return names.key(first[0]) == "responseid" or first[-1].startswith("R_")
    return export.has("ResponseId") and bool(export.column("StartDate", "RecordedDate"))


def _read(export: Export, options: ReadOptions) -> Export:
    export, wording, ids = _under_headers(export)
    is_trial = export.cells("Status").str.fullmatch(_NOT_ANSWERS)
    is_trial |= export.cells("DistributionChannel").isin(["preview", "test"])
    export = export.without(is_trial, "response", "from a preview, a test or spam")
    export = export.assign_first(assessor=("ResponseId", "V1"), time=("RecordedDate", "EndDate"))
    asked = [column for column in export.free if re.match(r"(\d+_)?Q(ID)?\d", ids[column], re.IGNORECASE)]
    asked = asked or [column for column in export.free if not _METADATA.fullmatch(names.key(column))]
    asked = [column for column in asked if not _NOT_CHOICES.search(ids[column])] or asked
    export = export.assign("ignore", [column for column in export.free if column not in asked])
    if unanswered := int(export.frame[asked].isin(["-99"]).sum().sum()):
        export = export.with_cells(
            {column: export.frame[column].where(export.frame[column] != "-99") for column in asked}
        )
        export = export.skipping(unanswered, "cell", "of -99, which marks a question seen but not answered")
    export = without_attention_checks(replace(export, wording={c: wording[c] for c in asked if c in wording}))
    if not options.questions and (side := _side_questions(export, ids)):
        why = f"about the respondent, going by the ids and the wording: {listed(side)}"
        export = replace(
            export.assign("ignore", side).skipping(len(side), "question", why), about_assessors=tuple(side)
        )
    # The rows of a matrix question all start with its wording.
    texts = {column: export.wording[column] for column in export.free if column in export.wording}
    if len({text.partition(" - ")[0] for text in texts.values()}) == 1:
        texts = {column: text.partition(" - ")[2] or text for column, text in texts.items()}
    return replace(export, wording={**export.wording, **texts})


def _under_headers(export: Export) -> tuple[Export, dict[str, str], dict[str, str]]:
    """The responses, and each column's wording and import id. The wording is in the account's language."""
    top = [dict(zip(export.columns, map(text_of, row), strict=True)) for row in export.frame.iloc[:2].to_numpy(object)]
    imports = next((row for row in top if any("ImportId" in (cell or "") for cell in row.values())), {})
    own = [
        top[0][column] or "0"
        for column in map(export.column, ("ResponseId", "V1", "StartDate", "RecordedDate"))
        if column
    ]
    is_worded = top[0] is not imports and not re.search(r"\d|R_", "".join(own))
    wording = {column: text for column, text in top[0].items() if text and is_worded}
    frame = export.frame.iloc[is_worded + bool(imports) :]
    # Older exports call the metadata V1, V2…, and name it in the second row.
    old = {column: name for column, name in wording.items() if re.fullmatch(r"V\d+", column) and name not in frame}
    if "V1" in old and names.key(old["V1"]) != "responseid":
        del old["V1"]
    export = replace(export, frame=frame.rename(columns=old))
    return export, wording, {column: str(dig(imports.get(column), "ImportId") or column) for column in export.columns}


def _side_questions(export: Export, ids: dict[str, str]) -> list[str]:
    """In a numeric export, questions about the respondent have the same small codes as the items."""
    coded = [column for column in export.free if Profile.of(text_cells(export.frame[column])).is_numeric]
    # A matrix's rows, and a loop's turns, share their question's id. Separate questions may share their first words.
    by_id = {column: re.sub(r"^\d+_|_\d+$", "", ids[column]) for column in coded}
    by_words = {column: " ".join(export.wording.get(column, column).split()[:4]) for column in coded}
    same_id, same_words = Counter(by_id.values()), Counter(by_words.values())
    alone = [column for column in coded if same_id[by_id[column]] == 1 and same_words[by_words[column]] == 1]
    families = sum(same_id[by_id[column]] > 2 for column in coded)
    if families > len(alone) or (
        len(coded) - len(alone) > 2 * len(alone) and max(same_words.values(), default=0) > len(coded) / 2
    ):
        return alone
    personal = [c for c in alone if "?" in export.wording.get(c, "") and _TO_THE_PERSON.search(export.wording[c])]
    others_ask = any("?" in export.wording.get(column, "") for column in alone if column not in personal)
    return personal if 3 * len(personal) <= len(coded) and not (others_ask and len(personal) > 4) else []


TOOL = Tool("Qualtrics", "survey", _matches, _read)
