#!/usr/bin/env -Spython3\_-Ic\_"import\_runpy,sys\nwhile\_sys.argv[0][0]=='-':del\_sys.argv[0]\nrunpy.run_path(sys.argv[0])"
"""`stwtools cats` under its old name. stwtools/cli/shims.py explains the first line."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().with_name("launch.py")))["launch"]("cats")
