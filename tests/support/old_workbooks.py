"""An .xls file written byte by byte, since no library writes the container that it needs."""

import struct

_SECTOR, _STREAM = 512, 4096
_NONE, _END_OF_CHAIN, _TABLE = -1, -2, -3


def xls_with_unsorted_directory(rows):
    """One sheet of text and numbers. Its directory is out of order, which strict readers refuse."""
    sectors = _STREAM // _SECTOR
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10i", 62, 3, 0xFFFE, 9, 6,
        0, 1, sectors + 1, 0, _STREAM, _END_OF_CHAIN, 0, _END_OF_CHAIN, 0, sectors,
    )  # fmt: skip
    chains = [*range(1, sectors), _END_OF_CHAIN, _TABLE, _END_OF_CHAIN]
    directory = [
        _entry("Root Entry", 5, child=1),
        # A longer name belongs on the right.
        _entry("Workbook", 2, left=2, start=0, size=_STREAM),
        _entry("\x05DocumentSummaryInformation", 2),
    ]
    return (
        header.ljust(_SECTOR, b"\xff")
        + _workbook(rows).ljust(_STREAM, b"\0")
        + struct.pack(f"<{len(chains)}i", *chains).ljust(_SECTOR, b"\xff")
        + b"".join(directory).ljust(_SECTOR, b"\0")
    )


def _entry(name, kind, left=_NONE, child=_NONE, start=_END_OF_CHAIN, size=0):
    text = f"{name}\0".encode("utf-16le")
    return struct.pack("<64sHBB3i36xiQ", text, len(text), kind, 1, left, _NONE, child, start, size)


def _workbook(rows):
    def record(code, layout="", *values):
        body = struct.pack(f"<{layout}", *values)
        return struct.pack("<2H", code, len(body)) + body

    def cell(row, column, value):
        if isinstance(value, str):
            return record(0x204, f"4Hx{len(value)}s", row, column, 0, len(value), value.encode())
        return record(0x203, "3Hd", row, column, 0, value)

    def contents(sheet_at):
        sheet = record(0x85, "I2xBx4s", sheet_at, 4, b"Data")
        return record(0x809, "2H12x", 0x600, 0x05) + sheet + record(0x0A)

    cells = (cell(i, j, value) for i, row in enumerate(rows) for j, value in enumerate(row))
    sheet = record(0x809, "2H12x", 0x600, 0x10) + b"".join(cells) + record(0x0A)
    return contents(len(contents(0))) + sheet
