import io

import openpyxl
import pytest

from leaklab.datasets.reading import ReadOptions, read_table


@pytest.fixture(scope="session")
def read():
    """Read text or bytes, and check that the options it reports give the same table again."""

    def read(content, **options):
        content = content.encode() if isinstance(content, str) else content
        reading = read_table(content, ReadOptions(**options))
        again = read_table(content, ReadOptions.model_validate_json(reading.used.model_dump_json()))
        assert again.frame.equals(reading.frame)
        assert (again.columns, again.features, again.used) == (reading.columns, reading.features, reading.used)
        return reading

    return read


@pytest.fixture(scope="session")
def workbook():
    """An xlsx file from sheets given as lists of rows."""

    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        buffer = io.BytesIO()
        book.save(buffer)
        return buffer.getvalue()

    return workbook
