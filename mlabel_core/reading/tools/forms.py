"""Forms and surveys: Google, Microsoft and Qualtrics, which have a row for each assessor, and REDCap."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from mlabel_core.reading.cells import NO_TICKS, TICKS, Cells, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.grid import FORM_TIMESTAMPS
from mlabel_core.reading.nested import dig
from mlabel_core.reading.tools.export import Export, ticks_from_flags
from mlabel_core.support.wording import counted, listed

_MICROSOFT_OWN = re.compile(r"total points|quiz feedback|last modified time|grade posted time|language", re.IGNORECASE)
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
# A date or time in any order and script, or a spreadsheet's count of days.
_STAMP = r"\d[-/.:年년] ?\d.*\d|\d{4}.*\d:\d|^\d{5}"
_ATTENTION = re.compile(
    r"\battention check|^att(ention|n)?[ _]?(check)?[ _]?\d*$|"
    r"\bto (show|prove|confirm) (that )?you('re| are)? (paying|reading)|"
    r"\b(select|choose|pick|answer|mark|tick) .{1,40} (for|to|in|on) this (row|question|item|line|one|statement)\b|"
    r"if you are (paying attention|reading this)",
    re.IGNORECASE,
)
_MICROSOFT_ENGLISH = "Start_time Completion_time Email"
_REDCAP_OWN = re.compile(
    r"redcap .*|.+ timestamp|event name|repeat inst\w+|data access group|survey (identifier|timestamp).*"
)
_REDCAP_STATUS = re.compile(r".+ complete|complete( \d+)?")
_REDCAP_STATES = {"0", "1", "2", "incomplete", "unverified", "complete"}
_REDCAP_BOX = re.compile(r"(.+?)___(\w+)|(.+?)\s*\(choice=(.+)\)")


def is_google_form(export: Export) -> bool:
    """Returns whether the table is a Google form's, which a timestamp opens. A log of votes may have one too."""
    if export.column(*FORM_TIMESTAMPS) not in export.columns[:3] or _asks_one_item(export, export.columns):
        return False
    # Each person answers a form about once, so a few coders on many rows make a log of votes.
    people = (export.texts(column) for column in export.columns if names.rank(column, "assessor") == 0)
    return not any(0 < 3 * cells.nunique() < len(cells) for cells in people)


def read_google_form(export: Export) -> Export:
    """Returns a Google form as an `Export` with a row for each response, less quiz marks and attention checks."""
    time = export.column(*FORM_TIMESTAMPS)
    # A quiz adds marks and feedback beside each question.
    marks = [column for column in export.columns if column.endswith(("[Score]", "[Feedback]"))]
    export = export.assign("time", [time]).assign("ignore", marks)
    return _without_attention_checks(_only_responses(export, time))


def is_microsoft_form(export: Export) -> bool:
    """Returns whether the table is a Microsoft form's, by its first five columns' names or, in any language, cells."""
    if export.has(_MICROSOFT_ENGLISH):
        return True
    if len(export.columns) < 6 or names.key(export.columns[0]) != "id":
        return False
    start, end, address = (export.frame[column].iloc[:200] for column in export.columns[1:4])
    is_address = text_cells(address).str.contains(r"@|^an[oó]n[yií]m|^anoniem|^匿名", case=False).mean() > 0.5
    return bool(is_address and _is_stamped(start).mean() > 0.5 and _is_stamped(end).mean() > 0.5)


def read_microsoft_form(export: Export) -> Export:
    """Returns a Microsoft form as an `Export` with a row for each response, less quiz marks and attention checks."""
    own, asked = export.columns[:5], export.columns[5:]
    if export.has(_MICROSOFT_ENGLISH):
        own = [export.column(name) for name in ("ID", "Start time", "Completion time", "Email", "Name")]
        asked = [column for column in export.columns if column not in own]
    _, _, time, address, _ = own
    # A quiz has "Points - <title>" and "Feedback - <title>" beside each question.
    titles = set(asked)
    marks = [column for column in asked if _MICROSOFT_OWN.fullmatch(column) or column.partition(" - ")[2] in titles]
    export = export.assign("ignore", [*own, *marks]).assign("time", [time])
    export = _without_attention_checks(_only_responses(export, time))
    if text_cells(export.frame[address]).str.contains("@").all():
        export = export.assign("assessor", [address])
    texts = {column: text_cells(export.frame[column]) for column in export.free}
    # Every tick of a checkbox question ends in a semicolon.
    ticks = {
        column: cells.str.removesuffix(";").str.replace(";", TICKS)
        for column, cells in texts.items()
        if cells.count() and cells.dropna().str.endswith(";").all()
    }
    is_long = export.options.layout == "auto" and _asks_one_item(export, export.free)
    return replace(export.with_cells(ticks), layout="long" if is_long else "survey", ticked=frozenset(ticks))


def is_qualtrics(export: Export) -> bool:
    """Returns whether the table has the response ids of a new or an old Qualtrics export."""
    if export.has("V1 V2"):
        first = export.texts("V1").iloc[:2].fillna("").tolist()
        return names.key(first[0]) == "responseid" or first[-1].startswith("R_")
    return export.has("ResponseId StartDate|RecordedDate")


def read_qualtrics(export: Export) -> Export:
    """Returns a Qualtrics survey as an `Export` with a row for each real response, and with each question's wording."""
    export, wording, ids = _under_headers(export)
    is_trial = export.texts("Status").str.fullmatch(_NOT_ANSWERS)
    is_trial |= export.texts("DistributionChannel").isin(["preview", "test"])
    export = export.without(is_trial, "response", "from a preview, a test or spam")
    export = export.assign_first(assessor="ResponseId|V1", time="RecordedDate|EndDate")
    asked = [column for column in export.free if re.match(r"(\d+_)?Q(ID)?\d", ids[column], re.IGNORECASE)]
    asked = asked or [column for column in export.free if not _METADATA.fullmatch(names.key(column))]
    asked = [column for column in asked if not _NOT_CHOICES.search(ids[column])] or asked
    export = export.assign("ignore", [column for column in export.free if column not in asked])
    unanswered = export.frame[asked].isin(["-99"])
    export = export.with_cells({c: export.frame[c].mask(unanswered[c]) for c in asked if unanswered[c].any()})
    export = export.skipping(unanswered.to_numpy().sum(), "cell", "of -99, which marks a question left unanswered")
    export = _without_attention_checks(replace(export, wording={c: wording[c] for c in asked if c in wording}))
    if not export.options.questions and (side := _side_questions(export, ids)):
        why = f"about the respondent, going by the ids and the wording: {listed(side)}"
        export = export.assign("about-assessor", side).skipping(len(side), "question", why)
    # The rows of a matrix question all start with its wording.
    texts = {column: export.wording[column] for column in export.free if column in export.wording}
    if len({text.partition(" - ")[0] for text in texts.values()}) == 1:
        texts = {column: text.partition(" - ")[2] or text for column, text in texts.items()}
    return replace(export, wording={**export.wording, **texts})


def _under_headers(export: Export) -> tuple[Export, dict[str, str], dict[str, str]]:
    """Returns the `Export` less Qualtrics' further header rows, and two dicts: each column's wording and import id."""
    top = [dict(zip(export.columns, map(text_of, row), strict=True)) for row in export.frame.iloc[:2].to_numpy(object)]
    imports = next((row for row in top if any("ImportId" in (cell or "") for cell in row.values())), {})
    own = filter(None, map(export.column, ("ResponseId", "V1", "StartDate", "RecordedDate")))
    is_worded = top[0] is not imports and not any(re.search(r"\d|R_", top[0][column] or "0") for column in own)
    wording = {column: text for column, text in top[0].items() if text and is_worded}
    frame = export.frame.iloc[is_worded + bool(imports) :]
    # Older exports call the metadata V1, V2…, and name it in the second row.
    old = {column: name for column, name in wording.items() if re.fullmatch(r"V\d+", column) and name not in frame}
    if "V1" in old and names.key(old["V1"]) != "responseid":
        del old["V1"]
    export = replace(export, frame=frame.rename(columns=old))
    return export, wording, {column: str(dig(imports.get(column), "ImportId") or column) for column in export.columns}


def _side_questions(export: Export, ids: dict[str, str]) -> list[str]:
    """Returns a list of the columns that ask about the respondent, though they may have the items' numeric codes."""
    coded = [column for column in export.free if Profile.of(text_cells(export.frame[column])).is_numeric]
    # A matrix's rows, and a loop's turns, share their question's id. Separate questions may share their first words.
    by_id = {column: re.sub(r"^\d+_|_\d+$", "", ids[column]) for column in coded}
    by_words = {column: " ".join(export.wording.get(column, column).split()[:4]) for column in coded}
    same_id, same_words = Counter(by_id.values()), Counter(by_words.values())
    alone = [column for column in coded if same_id[by_id[column]] == 1 and same_words[by_words[column]] == 1]
    families = sum(same_id[by_id[column]] > 2 for column in coded)
    is_mostly_alike = len(coded) > 3 * len(alone) and max(same_words.values(), default=0) > len(coded) / 2
    if families > len(alone) or is_mostly_alike:
        return alone
    personal = [c for c in alone if "?" in export.wording.get(c, "") and _TO_THE_PERSON.search(export.wording[c])]
    others_ask = any("?" in export.wording.get(column, "") for column in alone if column not in personal)
    return personal if 3 * len(personal) <= len(coded) and not (others_ask and len(personal) > 4) else []


def _is_stamped(cells: Cells) -> Cells:
    """Returns, for each cell, whether it looks like a date or a time."""
    return text_cells(cells).str.contains(_STAMP)


def _asks_one_item(export: Export, columns: list[str]) -> bool:
    """Returns whether each response gives one item and its label, which makes the form an ordinary long table."""
    labels = [column for column in columns if names.rank(column, "label") in (0, 1)]
    is_repeated = len(labels) == 1 and labels[0] in export.headings.values()
    voters = [column for column in columns if names.voter_question(column) == ""]
    has_voters = any(names.says(names.words(column).split()[0], "assessor") for column in voters)
    return bool(names.find(columns, "item") or has_voters or (labels and not is_repeated))


def _only_responses(export: Export, time: str) -> Export:
    """Returns the `Export` less its rows without a time, such as the totals, percentages and keys that owners add."""
    stamped = _is_stamped(export.frame[time])
    if stamped.all() or not stamped.any() or export.options.columns.get(time) == "ignore":
        return export
    read = export.without(~stamped, "row", "with no time of response")
    answers = export.frame[export.free].apply(text_cells)
    known = answers.apply(lambda cells: cells.isin(cells[stamped].dropna()))
    is_typed_in = export.frame[time].isna() & (known.sum(axis=1) >= 0.8 * answers.count(axis=1).clip(lower=2))
    if not is_typed_in.any():
        return read
    rows = f"{counted(is_typed_in.sum(), 'row')} with answers but no time (row {is_typed_in.idxmax()})"
    said = f"left out {rows}, which may be responses that were typed in."
    return read.doubting("untimed-rows", said, columns={time: "ignore"})


def _without_attention_checks(export: Export) -> Export:
    """Returns the Export with the role "ignore" for its attention checks, unless over a third of it looks like one."""
    checks = [c for c in export.free if _ATTENTION.search(c) or _ATTENTION.search(export.wording.get(c, ""))]
    if not checks or 3 * len(checks) > len(export.free):
        return export
    return export.assign("ignore", checks).skipping(len(checks), "attention check", f"({listed(checks)})")


def is_redcap(export: Export) -> bool:
    """Returns whether the table has REDCap's own columns, or a record id and a form's status."""
    return export.has("redcap*") or (export.has("record_id|study_id") and bool(_statuses(export)))


def _statuses(export: Export) -> list[str]:
    """Returns a list of the names of the columns that say whether a REDCap form is complete."""
    named = (column for column in export.columns if _REDCAP_STATUS.fullmatch(names.words(column)))
    seen = {column: Profile.of(export.frame[column]).seen for column in named}
    return [column for column, own in seen.items() if 2 * sum(own[state] for state in _REDCAP_STATES) >= own.total()]


def read_redcap(export: Export) -> Export:
    """Returns REDCap's table as an `Export`, with roles for its own columns and for any repeated record's reader."""
    record = export.column("record_id", "study_id") or export.columns[0]
    event = export.column("redcap_event_name", "Event Name")
    repeat = export.column("redcap_repeat_instance", "Repeat Instance")
    own = [column for column in export.columns if _REDCAP_OWN.fullmatch(names.words(column))]
    export = _with_checkboxes(export).assign("ignore", [*_statuses(export), *own])
    if export.frame[record].is_unique:
        # A record may be an item, a reading or a respondent, as in any other table.
        return replace(export, tool="")
    reader = next((column for column in export.free if names.rank(column, "assessor") in (0, 1)), None)
    occasions = [column for column in (event, repeat) if column and export.frame[column].nunique() > 1]
    item = [record]
    if reader is None and occasions:
        reader, item = occasions[-1], [record, *occasions[:-1]]
        export = export.doubting("events", f'took each "{reader}" as an assessor. It may be a later visit.')
    elif reader and event and export.frame.dropna(subset=reader).duplicated([record, reader]).any():
        item.append(event)
    export = export.assign_first(time="|".join(column for column in own if column.lower().endswith("timestamp")))
    return replace(export.assign("item", item).assign("assessor", [reader]), layout="long")


def _with_checkboxes(export: Export) -> Export:
    """Returns the `Export` with each checkbox field's columns as one column of ticks."""
    options_of: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_REDCAP_BOX.fullmatch, export.columns)):
        options_of[found[1] or found[3]][found[2] or found[4]] = found[0]
    fields = {name: own for name, own in options_of.items() if len(own) > 1 and name not in export.frame}
    ticks = {
        name: ticks_from_flags({box: text_cells(export.frame[c]).isin(["1", "Checked", box]) for box, c in own.items()})
        for name, own in fields.items()
    }
    if export.options.ticks == "each" and (statuses := _statuses(export)):
        # A form that nobody opened has every box at 0 too.
        is_done = export.frame[statuses].apply(text_cells).isin(["1", "2", "Unverified", "Complete"]).any(axis=1)
        ticks = {name: cells.mask(cells.isna() & is_done, NO_TICKS) for name, cells in ticks.items()}
    export = export.with_cells(ticks).assign("ignore", [column for own in fields.values() for column in own.values()])
    return replace(export, ticked=frozenset(ticks))
