"""Starts stwtools for the three .pl scripts: from this checkout's virtual environment, or else as installed."""

import os
import shutil
import sys
from pathlib import Path


def launch(command: str) -> None:
    folders = [Path(__file__).parent.parent / ".venv" / "bin", Path(sys.executable).parent, *os.get_exec_path()]
    program = shutil.which("stwtools", path=os.pathsep.join(map(str, folders)))
    if not program:
        sys.exit("stwtools is not installed; run 'make install' in its checkout")
    os.execv(program, [program, command, *sys.argv[1:]])
