"""The steps from a file's bytes to a typed table."""

from dataclasses import dataclass

from leaklab.datasets.reading.body import extract_body
from leaklab.datasets.reading.cells import GAP_MARKS, TypedColumn
from leaklab.datasets.reading.columns import Conventions, tidy_name, type_column, unique_names
from leaklab.datasets.reading.dates import guess_order
from leaklab.datasets.reading.decoding import CODE_SUFFIXES, NEEDS_TWO_COLUMNS, decode, is_code, is_json, is_zip
from leaklab.datasets.reading.features import default_features
from leaklab.datasets.reading.frames import Reading, frame_of, read_frame
from leaklab.datasets.reading.layout import FileLayout, find_layout
from leaklab.datasets.reading.limits import check_bytes, check_lines
from leaklab.datasets.reading.notes import Notes, listing, quote
from leaklab.datasets.reading.number_columns import with_gaps
from leaklab.datasets.reading.numerals import Marks, choose_marks
from leaklab.datasets.reading.options import CHARACTERS, Encoding, ReadOptions
from leaklab.datasets.reading.packing import is_parquet, json_lines_frame, parquet_frame, unpacked
from leaklab.datasets.reading.parsing import parse_columns
from leaklab.datasets.reading.separators import guess_separator
from leaklab.datasets.reading.survey import count_lines
from leaklab.datasets.reading.workbook import SHEET_SEPARATOR, no_results, read_sheet
from leaklab.errors import LabError
from leaklab.words import count


@dataclass(frozen=True)
class _Source:
    """Either kind of file as delimited text, with the choices that it took to get there."""

    text: str
    separator: str
    layout: FileLayout
    marks: Marks
    chosen: ReadOptions
    sheets: tuple[str, ...] = ()
    from_1904: bool = False


def read_table(content: bytes, options: ReadOptions, file_name: str = "") -> Reading:
    """Raises LabError, or its subclass TooLargeError, for a file that cannot be read."""
    check_bytes(len(content))
    notes = Notes()
    content, file_name = unpacked(content, file_name, notes)
    if file_name.lower().endswith(CODE_SUFFIXES):
        raise is_code()
    if is_parquet(content):
        return read_frame(parquet_frame(content), options, notes)
    if is_zip(content):
        return _read_delimited(_open_workbook(content, options, notes), options, notes)
    text, encoding = decode(content, options.encoding, notes)
    check_lines(count_lines(content))
    if is_json(text):
        return read_frame(json_lines_frame(text), options, notes)
    return _read_delimited(_open_text(text, encoding, options, notes), options, notes)


def _read_delimited(source: _Source, options: ReadOptions, notes: Notes) -> Reading:
    layout = source.layout
    date_order = options.date_order or guess_order(layout.sample_columns)
    conventions = Conventions(source.marks, date_order, options.gap_marks is not False, source.from_1904)
    columns, unnamed = _read_columns(source, options, conventions, notes)
    if len(columns) == 1:
        notes.add(NEEDS_TWO_COLUMNS)
    _note_gaps(columns, layout, conventions, notes)
    features = default_features(columns, unnamed, notes)
    used = source.chosen.model_copy(
        update={
            "skip_rows": layout.skip_rows,
            "header": layout.header is not None,
            "decimal": source.marks.decimal,
            "thousands": source.marks.thousands,
            "date_order": date_order,
            "gap_marks": conventions.gap_marks,
            "gap_numbers": options.gap_numbers,
            "tidy_rows": options.tidy_rows is not False,
            "column_types": {column.info.name: column.info.type for column in columns},
        }
    )
    infos = tuple(column.info for column in columns)
    return Reading(frame_of(columns), infos, features, notes.sentences(), used, source.sheets)


def _open_text(text: str, encoding: Encoding, options: ReadOptions, notes: Notes) -> _Source:
    separator = options.separator or guess_separator(text)
    layout = find_layout(text, CHARACTERS[separator], options, notes)
    if layout.width == 1 and options.separator is None:
        notes.add("Only one column was found. If there should be more, choose the separator.")
    marks = choose_marks(layout.sample_columns, options, separator, notes)
    if marks.decimal == "comma":
        notes.add("Numbers were read with a decimal comma: 3,5 is three and a half.")
    return _Source(text, CHARACTERS[separator], layout, marks, ReadOptions(encoding=encoding, separator=separator))


def _open_workbook(content: bytes, options: ReadOptions, notes: Notes) -> _Source:
    sheet = read_sheet(content, options.sheet, notes)
    marks = choose_marks(sheet.text_columns(), options, None, notes)
    text = sheet.to_csv(marks.decimal)
    try:
        layout = find_layout(text, SHEET_SEPARATOR, options, notes)
    except LabError as error:
        if sheet.formulas_without_result and error.field in ("file", "header"):
            raise LabError(no_results(sheet.formulas_without_result), field="file") from error
        raise
    return _Source(
        text, SHEET_SEPARATOR, layout, marks, ReadOptions(sheet=sheet.name), sheet.all_names, sheet.from_1904
    )


def _read_columns(
    source: _Source, options: ReadOptions, conventions: Conventions, notes: Notes
) -> tuple[list[TypedColumn], set[str]]:
    """The typed columns, and the names of those that the header leaves blank."""
    layout = source.layout
    body = extract_body(source.text, source.separator, layout, options.tidy_rows is not False, notes)
    written = list(map(tidy_name, layout.header)) if layout.header else [""] * layout.width
    names = unique_names(written, notes)
    wanted = options.column_types or {}
    if unknown := sorted(wanted.keys() - set(names)):
        notes.add(f"A column type was set for {listing(unknown)}, but the table has no such column.")

    as_text = set(body.zero_led_columns)
    as_text.update(at for at, name in enumerate(names) if wanted.get(name) in ("text", "date"))
    # Naming the true/false columns now saves parsing them twice.
    first_row = layout.first_rows[0].cells[: layout.width]
    as_text.update(at for at, cell in enumerate(first_row) if cell.lower() in ("true", "false"))
    raw_columns = parse_columns(body, conventions.marks.decimal, conventions.gap_marks, as_text)

    columns, unnamed, dropped = [], set(), 0
    for name, original, raw in zip(names, written, raw_columns, strict=True):
        column = with_gaps(type_column(name, raw, wanted.get(name), conventions, notes), options.gap_numbers, notes)
        if not original and column.info.distinct == 0 and name not in wanted:
            dropped += 1
            continue
        columns.append(column)
        if not original and layout.header:
            unnamed.add(name)
            notes.add_for_column("unnamed", f"A column has no name, so it is called {quote(name)}.")
    if not columns:
        raise LabError("The table holds only gaps. Choose a file with values in it.", field="file")
    if dropped:
        notes.add(f"Left out {count(dropped, 'column')} with no name and no values.")
    return columns, unnamed


def _note_gaps(columns: list[TypedColumn], layout: FileLayout, conventions: Conventions, notes: Notes) -> None:
    gappy = [column.info for column in columns if column.info.missing]
    if not gappy:
        return
    total = count(sum(info.missing for info in gappy), "gap")
    note = f"The table has {total}, in {listing([info.name for info in gappy])}."
    if conventions.gap_marks:
        seen = sorted(GAP_MARKS.intersection(cell for row in layout.first_rows for cell in row.cells))
        note += (
            f" Empty cells count as gaps, and so do marks such as {listing(seen[:3] or ['NA', '?'])}."
            " If those are real values, set gap marks to no."
        )
    notes.add(note)
