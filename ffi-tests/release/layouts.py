"""For gdb: prints the types that each program `HEADER.types` in this folder got from its header."""

import glob
import os

import gdb

RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


def fields(record, path, start, in_c):
    """Each field, however deep, with its offset and size."""
    for field in record.fields():
        kind, bit = field.type.strip_typedefs(), start + field.bitpos
        # gfortran makes up names for unions and maps.
        is_named = field.name and not field.name.upper().startswith(("UU$", "MM$"))
        name = f"{path}.{field.name}" if is_named else path
        if field.bitsize:
            yield f"{name} at bit {bit} has {field.bitsize} bits"
        elif is_named:
            spelled = f": {field.type}" if in_c and (kind.tag or kind.code not in RECORDS) else ""
            yield f"{name} at {bit // 8} has {kind.sizeof} bytes{spelled}"
        if kind.code in RECORDS and not (is_named and in_c and kind.tag):
            yield from fields(kind, name, bit, in_c)


def layout(name, kind, in_c):
    kind = kind.strip_typedefs()
    if kind.code in RECORDS:
        yield f"{name} has {kind.sizeof} bytes" + (f", aligned to {kind.alignof}" if in_c else "")
        yield from fields(kind, name, 0, in_c)
    else:
        yield f"{name} is {kind}"


def of_c(header):
    for symbol in gdb.lookup_global_symbol("anchor").symtab.static_block():
        if symbol.symtab and os.path.basename(symbol.symtab.filename) == header:
            if symbol.addr_class == gdb.SYMBOL_LOC_TYPEDEF:
                yield from layout(str(symbol.type), symbol.type, True)
            elif symbol.addr_class == gdb.SYMBOL_LOC_CONST:
                yield f"{symbol.name} = {int(symbol.value())}"


def of_fortran():
    for symbol in gdb.block_for_pc(int(gdb.lookup_global_symbol("anchor").value().address)):
        if symbol.name.startswith("one_"):
            yield from layout(symbol.name[4:], symbol.type, False)


for file in glob.glob("*.types"):
    gdb.execute(f"file '{file}'", to_string=True)
    section = file.removesuffix(".types")
    for line in of_c(section) if section.endswith(".h") else of_fortran():
        print(f"{section}\t{line}")
