"""The World Values Survey's missing codes, which its CSV does not declare."""

from dataclasses import replace

from mirrorpoll.formats.tables import Table

COUNTRY = "B_COUNTRY_ALPHA"  # the column by which its files are recognised
MISSING = {
    "-1": "Don't know",
    "-2": "No answer",
    "-3": "Not applicable",
    "-4": "Not asked",
    "-5": "Missing",
}


def with_missing_codes(table: Table) -> Table:
    """Any other survey's table comes back as it is."""
    if not table.find(COUNTRY):
        return table
    questions = [c for c in table.frame.columns if c[0] in "Qq" and c[1:2].isdigit()]
    return replace(
        table,
        value_labels={**dict.fromkeys(questions, MISSING), **table.value_labels},
        missing={**dict.fromkeys(questions, tuple(MISSING)), **table.missing},
    )
