"""Gathers the notes and the doubts of a reading."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.result import Reading
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.support.wording import counted

_NOTES_OF_A_KIND = 12


def about_tables(tables: Sequence[Table], parts: Sequence[Collected]) -> list[Note | Doubt]:
    """Of a table that is left out, only the reason is worth saying."""
    sources = [own for table in tables for own in (table.export, table.plan)[table.role == "ignore" :]]
    notes = [*(note for own in sources for note in own.notes), *(note for part in parts for note in part.notes)]
    return [*_fewer(notes), *(doubt for own in sources for doubt in own.doubts)]


def with_remarks(
    reading: Reading, remarks: Iterable[Note | Doubt], closing: Sequence[Note], accepted: Collection[str]
) -> Reading:
    """A question's own notes come between these and the `closing` ones. A doubt that is `accepted` becomes a note."""
    remarks = list(dict.fromkeys(remarks))
    doubts = tuple(each for each in remarks if isinstance(each, Doubt) and each.code not in accepted)
    notes = [Note(each.code, each.message) for each in remarks if each not in doubts]
    questions = {
        name: replace(data, doubts=doubts, notes=(*notes, *data.notes, *closing))
        for name, data in reading.questions.items()
    }
    return replace(reading, questions=questions, doubts=doubts)


def _fewer(notes: Iterable[Note]) -> list[Note]:
    """Hundreds of files, one for each assessor, would all say the same."""
    seen: Counter[str] = Counter()
    kept = []
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] <= _NOTES_OF_A_KIND:
            kept.append(note)
    more = {code: number - _NOTES_OF_A_KIND for code, number in seen.items() if number > _NOTES_OF_A_KIND}
    return kept + [
        Note(code, f'Other files have {counted(n, "more note")} of the kind "{code}".') for code, n in more.items()
    ]
