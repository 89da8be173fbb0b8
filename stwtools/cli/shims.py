"""The `shims` command."""

import os
import sys
from pathlib import Path

import click

from stwtools.base.errors import DataError, notes
from stwtools.base.writing import write_files
from stwtools.cli import PERL_NAMES
from stwtools.cli.common import PATH

MARK = "# Written by `stwtools shims`."
# Perl hands a script to the program on its first line, with the first word after it and with Perl's own switches,
# such as -w, which Python would refuse. So that word, which env splits at each \_, is a command that skips them.
# Perl runs a script itself if the line has "perl" anywhere, so this installation's path cannot stand there.
FIRST_LINE = (
    r"""#!/usr/bin/env -Spython3\_-Ic\_"import\_runpy,sys\n"""
    r"""while\_sys.argv[0][0]=='-':del\_sys.argv[0]\n"""
    'runpy.run_path(sys.argv[0])"'
)
TEMPLATE = """{first_line}
{mark} Perl hands this file to Python, with its switches.
import os
import sys

python = {python!r}
os.execv(python, [python, "-P", "-m", "stwtools", {command!r}, *sys.argv[1:]])
"""


@click.command("shims")
@click.argument("folder", type=PATH, metavar="DIR")
def command(folder: str) -> None:
    """Write GetTitleBody.pl, GetCat.pl and prf.pl into a folder, bound to this installation.

    An old Makefile in that folder then runs unchanged. Other files with those names are never replaced.

    \b
    Example:
      stwtools shims .
      perl -s prf.pl -Odetail -OCats=10 result.txt
    """
    paths = {Path(folder, name): subcommand for name, subcommand in PERL_NAMES.items()}
    for path in paths:
        if path.exists() and MARK.encode() not in path.read_bytes():
            raise DataError(f"{path} exists and is not a shim; move it away first")
    os.makedirs(folder, exist_ok=True)
    write_files(
        [
            (path, [TEMPLATE.format(first_line=FIRST_LINE, mark=MARK, python=sys.executable, command=c)])
            for path, c in paths.items()
        ]
    )
    for path in paths:
        path.chmod(0o755)
    notes.info(f"wrote {', '.join(PERL_NAMES)} to {folder}")
