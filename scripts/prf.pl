#!/usr/bin/env python3
"""`stwtools prf` under its old name. Perl hands this file to Python, with its switches."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().with_name("launch.py")))["launch"]("prf")
