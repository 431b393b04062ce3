"""`mlabel agreement`: the findings, and the coefficients with their intervals."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import input_options
from mlabel_core.cli.measuring import measuring_options
from mlabel_core.cli.terminal import json_option, print_json, print_notes, say

if TYPE_CHECKING:
    from mlabel_core.disagreement.coefficients.splits import Split
    from mlabel_core.disagreement.summary import Summary

_MOST_FLAGS_PRINTED = 10


@click.command("agreement")
@input_options
@measuring_options
@json_option
def command(measure: Callable[[], tuple["Summary", "Split | None"]], as_json: bool) -> None:
    """Measure how much the assessors agree."""
    summary, split = measure()
    if as_json:
        print_json(_as_json(summary, split))
    else:
        _describe(summary, split)


def _as_json(summary: "Summary", split: "Split | None") -> dict[str, Any]:
    return {
        **summary.agreement.to_json(),
        "notes": [asdict(note) for note in summary.notes],
        "findings": [asdict(finding) for finding in summary.findings],
        "flags": _flags(summary),
        "split": split and {"column": split.column, "parts": {k: part.to_json() for k, part in split.parts.items()}},
        "methods_sentence": summary.methods_sentence,
        "fingerprint": summary.fingerprint,
    }


def _flags(summary: "Summary") -> list[dict[str, str]]:
    if (assessors := summary.assessors) is None:
        return []
    return [
        {"assessor": str(assessors.names[who]), "kind": flag.kind, "evidence": flag.evidence}
        for who, flag in assessors.flags.items()
    ]


def _describe(summary: "Summary", split: "Split | None") -> None:
    from mlabel_core.disagreement.assessors.flags import KINDS

    say(f"{summary.data.name}: {summary.data.describe()}.\n")
    for finding in summary.findings:
        say(f"{finding.headline}.\n  {finding.detail}")
    say()
    for reading in summary.agreement.readings:
        say(f"{reading.title:<32}{reading.value:>9}  {reading.interval}".rstrip() + f"\n  {reading.meaning}")
    if summary.paradox:
        say(f"\n{summary.paradox}")
    if split:
        say(f"\nBy {split.column}:\n{split.table().to_string(index=False)}\n{split.note}".rstrip())
    if len(flags := _flags(summary)) > 1:
        say("\nFlagged:")
        for flag in flags[:_MOST_FLAGS_PRINTED]:
            say(f"  {flag['assessor']} ({KINDS[flag['kind']].lower()}): {flag['evidence']}")
        if len(flags) > _MOST_FLAGS_PRINTED:
            say(f"  And {len(flags) - _MOST_FLAGS_PRINTED:,} more, which --json and mlabel report list.")
    if summary.methods_sentence:
        say(f"\nFor a paper's methods:\n  {summary.methods_sentence}")
    if summary.notes:
        say()
        print_notes(summary.notes)
