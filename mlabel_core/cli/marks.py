"""What `mlabel fit` and `mlabel agreement` do with spans and boxes."""

from dataclasses import asdict

from mlabel_core.analysis.marks import MarkAgreement, f1_against_gold
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_json, print_notes, say
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.marks import marks_of
from mlabel_core.inference.marks import merge
from mlabel_core.work.export import table_bytes, table_format, write_atomically
from mlabel_core.work.marks import FinalMarks, marks_bytes, marks_format
from mlabel_core.work.project import Project


def fit_marks(project: Project, request: Request) -> None:
    """Merges the marks, lays the decisions over them, and writes and describes the result."""
    data, gold = project.data, marks_of(project.data).gold
    merged = merge(data, **request.settings, **request.given("per_group"))
    final, notes = FinalMarks(project, merged), (*data.notes, *merged.notes)
    score = None if gold is None else f1_against_gold(final.marks, gold)
    if out := request.out:
        write_atomically(out, marks_bytes(final, marks_format(out)))
    if request.as_json:
        found = {"items": len(data.items), "places": len(merged.aligned), "kept": len(final.marks)}
        found |= {"decisions": final.decided, "iterations": merged.iterations, "converged": merged.converged}
        print_json(found | {"f1": score.to_json() if score else None, "notes": [*map(asdict, notes)], "doubts": []})
        return
    say(f"{data.name}: {data.describe()}.\n{merged.describe()}.")
    if final.decided:
        say(f"Decisions: {final.decided:,}, which leave {len(final.marks):,}.")
    if score:
        say(f"F1 against the gold: {score.spelled(interval='95% interval ')}.")
    print_notes(notes)
    say(f"Wrote {out}." if out else "Add --out marks.csv to save them.")


def measure_marks(data: Dataset, request: Request) -> None:
    """Prints the agreement, and writes its overall figures as a table."""
    found = MarkAgreement(data)
    if out := request.out:
        write_atomically(out, table_bytes(found.to_frame().reset_index(names="figure"), table_format(out)))
    if request.as_json:
        print_json(found.to_json() | {"doubts": []})
        return
    say(f"{data.name}: {data.describe()}.\n")
    for finding in found.findings:
        say(f"{finding.headline}.\n  {finding.detail}")
    say()
    for title, figure, meaning in found.readings:
        say(f"{title:<24}{figure.spelled(interval='95% interval ')}\n  {figure.reason or meaning}")
    if found.split:
        say("\nThe disagreement: " + ", ".join(f"{share:.0%} {kind}" for kind, share in found.split.items()) + ".")
    for table in (found.classes, found.assessors):
        say("\n" + table.to_string(index=False, float_format="{:.2f}".format, na_rep="", max_rows=20))
    say()
    print_notes(data.notes)
