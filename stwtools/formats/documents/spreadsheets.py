"""Excel and OpenDocument spreadsheets."""

import io
import re
import zipfile

from stwtools.base.errors import DataError, listed
from stwtools.config.reading import Reading
from stwtools.formats.labels.cells import cell_text

MOST_CELLS = 50_000_000  # from the first cell to the last, which the library holds whether they are filled or not
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def _refuse_vast_sheets(data: bytes, source: str) -> None:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (last := _LAST_CELL.search(archive.open(name).read(4096))):
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last[1][::-1]))
                if columns * int(last[2]) > MOST_CELLS:
                    raise DataError(
                        f"{source}: a sheet reaches to cell {(last[1] + last[2]).decode()}, past the limit of "
                        f"{MOST_CELLS:,} cells; clear the cells outside the table"
                    )


def read_sheet(data: bytes, source: str, reading: Reading) -> tuple[str, list[list[str]]]:
    """The name and rows of the sheet that --sheet names, of the training input's, or of the only one that is filled."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_vast_sheets(data, source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names}
        filled = [name for name, sheet in sheets.items() if sheet.height]
        wanted = reading.sheet or (reading.known.sheet if reading.known.sheet in filled else None)
        chosen = [name for name in filled if wanted is None or name.casefold() == wanted.casefold()]
        rows = sheets[chosen[0]].to_python(skip_empty_area=False) if len(chosen) == 1 else []
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise DataError(f"{source}: this is no spreadsheet, or a damaged one ({error}); save it again") from None
    if not filled:
        raise DataError(f"{source} is empty")
    if len(chosen) != 1:
        raise DataError(f"{source} has the sheets {listed(filled)}; choose one with --sheet NAME")
    return chosen[0], [[str(cell) if isinstance(cell, bool) else cell_text(cell) for cell in row] for row in rows]
