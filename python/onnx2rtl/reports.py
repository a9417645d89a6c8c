"""The library's JSON reports as objects, which display in Jupyter and convert to pandas."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

# An array for each output. Where the sizes of a stack's outputs depend on the data, each item is
# instead a list, with an array for each sample.
Outputs = list[Any]

SHOWN_ROWS = 200


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Report(value)
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return Table(value)
    return value


def _flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        is_nested = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{key}.") if is_nested else {prefix + key: value}
    return flat


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value)


def _html_row(tag: str, values: Iterable[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_cell(value))}</{tag}>" for value in values) + "</tr>"


class Report(dict[str, Any]):
    """The fields of a JSON report, as keys and as attributes. `text` is what the program prints."""

    def __init__(self, fields: Mapping[str, Any], text: str = "") -> None:
        super().__init__({key: _wrapped(value) for key, value in fields.items()})
        self.text = text

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the report has no field '{name}'; it has {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __str__(self) -> str:
        return self.text or repr(self)

    def _repr_html_(self) -> str:
        tables = {key: value for key, value in self.items() if isinstance(value, Table)}
        plain = _flattened({key: value for key, value in self.items() if key not in tables})
        fields = "<table>" + "".join(_html_row("td", pair) for pair in plain.items()) + "</table>"
        parts = {key: table._repr_html_() for key, table in tables.items() if table}
        if self.text and plain:
            parts["other fields"] = fields
        return (f"<pre>{escape(self.text)}</pre>" if self.text else fields) + "".join(
            f"<details><summary>{escape(key)}</summary>{part}</details>"
            for key, part in parts.items()
        )


class Table(list[Report]):
    """Rows of a report, such as its layers."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = ()) -> None:
        super().__init__(Report(row) for row in rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """A nested field becomes columns such as `estimated_resources.luts`."""
        import pandas

        return pandas.DataFrame([_flattened(row) for row in self])

    def _repr_html_(self) -> str:
        rows = [_flattened(row) for row in self[:SHOWN_ROWS]]
        columns = list(dict.fromkeys(key for row in rows for key in row))
        body = "".join(_html_row("td", map(row.get, columns)) for row in rows)
        rest = f"<p>and {len(self) - len(rows)} more rows</p>" if len(self) > len(rows) else ""
        return f"<table>{_html_row('th', columns)}{body}</table>{rest}"


class Simulation(Report):
    """The fields of sim.json, and the outputs that the simulated hardware gave."""

    cycles: int
    sample_cycles: list[int]
    layers: Table

    def __init__(self, fields: Mapping[str, Any], text: str, outputs: Outputs) -> None:
        super().__init__(fields, text)
        self.outputs = outputs
