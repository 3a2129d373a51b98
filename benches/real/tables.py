"""Figures as tables: printed in Markdown, saved as JSON, and compared with those of another build."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

Cell = str | int | float

# Stands wherever a figure could not be had, so that none is taken for a zero.
NO_FIGURE = "not measured"


@dataclass
class Table:
    """`rows` has the cells of each row by its label, which is headed by the first of the `columns`."""

    title: str
    columns: list[str]
    rows: dict[str, list[Cell]] = field(default_factory=dict)
    # What went wrong. A table with any of these makes the command fail.
    failures: list[str] = field(default_factory=list)
    # A table of details is printed when it is asked for, or for the rows that differ from another build's.
    is_detail: bool = False

    def add(self, label: str, cells: Sequence[Cell]) -> None:
        """Adds a row. The cells that it lacks at its end have no figure."""
        self.rows[label] = [*cells, *[NO_FIGURE] * (len(self.columns) - 1 - len(cells))]


def text(cell: Cell) -> str:
    """A cell in Markdown."""
    return cell.replace("|", "\\|") if isinstance(cell, str) else f"{cell:,}"


def compared(table: Table, earlier: Table) -> Table:
    """Writes each cell that differs as `earlier → now`. A row that only one side has is `none` on the other."""

    def cell(source: Table, label: str, column: str) -> str:
        cells = dict(zip(source.columns[1:], source.rows.get(label, []), strict=False))
        value = cells.get(column, "none")
        return value if isinstance(value, str) else text(value)

    result = Table(table.title, table.columns, failures=table.failures)
    for label in table.rows if table.is_detail else table.rows | earlier.rows:
        pairs = [(cell(earlier, label, column), cell(table, label, column)) for column in table.columns[1:]]
        if not table.is_detail or any(old != new for old, new in pairs):
            result.add(label, [new if old == new else f"{old} → {new}" for old, new in pairs])
    return result


def markdown(table: Table) -> str:
    """The table under its title, and then its failures."""

    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    lines = [f"### {table.title}", "", line(table.columns), "|---|" + "--:|" * (len(table.columns) - 1)]
    lines += [line([label, *cells]) for label, cells in table.rows.items()]
    if table.failures:
        lines += ["", *(f"- {failure}" for failure in table.failures)]
    return "\n".join(lines) + "\n"


def save(tables: Sequence[Table], file: Path) -> None:
    """Writes the tables as a JSON array."""
    file.write_text(json.dumps([asdict(table) for table in tables], indent=1) + "\n", encoding="utf-8")


def load(file: str) -> dict[str, Table]:
    """Reads what `save` wrote, by title."""
    return {item["title"]: Table(**item) for item in json.loads(Path(file).read_bytes())}
