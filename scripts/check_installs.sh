#!/usr/bin/env bash
# Runs the chain from a built wheel and from a git install: outside the checkout, and read-only.
# Usage: check_installs.sh PYTHON SCRATCH_FOLDER, where PYTHON has the dependencies.
set -euo pipefail
python=$(realpath -s "$1") scratch=$(realpath "$2") checkout=$(realpath "$(dirname "$0")/..")
cd "$scratch"

"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels "$checkout"
"$python" -m pip install --quiet --no-deps --target from-wheel wheels/stwtools-*.whl
"$python" -m pip install --quiet --no-deps --target from-git "git+file://$checkout"

# Root may write anywhere, unless it gives up that capability.
restricted=()
if [ "$(id -u)" = 0 ] && setpriv --bounding-set=-dac_override true 2> /dev/null; then
  restricted=(setpriv --bounding-set=-dac_override)
fi

for install in from-wheel from-git; do
  chmod -R a-w "$install"
  export PYTHONPATH="$scratch/$install"
  stwtools() { "${restricted[@]}" "$scratch/$install/bin/stwtools" "$@"; }
  "$python" -c "import stwtools; assert '$install' in stwtools.__file__, stwtools.__file__"
  stwtools fetch sample -o "sample-$install"
  stwtools extract "sample-$install" | stwtools weight | stwtools train | stwtools prf | grep micro
done
