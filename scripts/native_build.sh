# Sourced by .ci/native and scripts/gpu_host, from the repository's root.
# Builds go to a temporary folder, and nothing is installed into the active Python environment.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python=$(python3 -c 'import sys; print(sys.executable)')
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1

# A copy, so that a check may alter the sources.
mkdir "$work/source"
cp -R CMakeLists.txt cpp cuda "$work/source"

step() {
  printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log"; fail "$*"; }
}

# build NAME [CMAKE OPTION...]: leaves the package in $work/NAME/site.
build() {
  local folder=$work/$1
  shift
  quietly cmake -S "$work/source" -B "$folder" -DCMAKE_RULE_MESSAGES=OFF -DPython_EXECUTABLE="$python" \
    -Dpybind11_DIR="$("$python" -m pybind11 --cmakedir)" "$@"
  quietly cmake --build "$folder"
  mkdir -p "$folder/site"
  tar -C python --exclude='*.so' -cf - regnet_fast | tar -C "$folder/site" -xf -
  quietly cmake --install "$folder" --prefix "$folder/site"
}

# run_python NAME ARGUMENT...: Python with that build, and the packages on $packages, behind ${wrapper[@]}.
# -S keeps an editable install of the library from taking the build's place.
packages=$("$python" -c 'import sys; print(":".join(filter(None, sys.path)))')
wrapper=(env)
run_python() {
  PYTHONPATH="$work/$1/site:$packages" "${wrapper[@]}" "$python" -S "${@:2}"
}

# run_tests NAME [PYTEST OPTION...]
run_tests() {
  run_python "$1" -m pytest tests/kernels -q -rfE --capture=sys -p no:cacheprovider "${@:2}"
}
