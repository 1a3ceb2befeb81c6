"""Prints a package of the tree at argv[1] that this interpreter imports from there, not from the copy it runs in."""

import sys
from importlib.util import find_spec
from pathlib import Path

original = Path(sys.argv[1]).resolve()
# A runner such as `pytest` does not put the working folder on the path.
sys.path = [entry for entry in sys.path if entry]

names: set[str] = set()
for pattern in ("*/__init__.py", "*/*/__init__.py", "*/*/*/__init__.py", "*/*/src/*/__init__.py"):
    names.update(path.parent.name for path in Path.cwd().glob(pattern))
for pattern in ("*.py", "src/*.py"):
    names.update(path.stem for path in Path.cwd().glob(pattern))

for name in sorted(names - {"tests", "test", "conftest", "setup"}):
    spec = find_spec(name) if name.isidentifier() and name not in sys.modules else None
    if spec is None or not spec.has_location:
        continue
    origin = Path(str(spec.origin)).resolve()
    if origin.is_relative_to(original) and "site-packages" not in origin.parts:
        print(name)
        break
