#!/usr/bin/env bash
# Runs every GPU check and timing from prebuilt binaries, so that the GPU machine needs no Rust.
#
#   benches/gpu.sh build          here: builds, and packs the binaries in target/gpu.tar.gz
#   benches/gpu.sh [STEP ...]     there, with that file copied along; the default is all steps
#
# Steps: start, time, verify, test, soak, graphs, python, sanitize, profile, criterion. Logs go to
# $RESULTS (target/gpu-results). The build needs maturin, and the python step pytest, PyTorch and JAX.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=target/gpu
results=${RESULTS:-target/gpu-results}

build() {
    mkdir -p $bin
    cargo build --release --bins --test suite --bench '*' --message-format json-render-diagnostics |
        grep -o '"executable":"[^"]*"' | cut -d'"' -f4 |
        while read -r file; do
            strip -o "$bin/$(basename "$file" | sed 's/-[0-9a-f]\{16\}$//')" "$file"
        done
    maturin build --release --strip --out $bin
    tar -czf $bin.tar.gz $bin
    rm -r $bin
    du -h $bin.tar.gz
}

# The first batch with no compiled kernels, and then with a warm cache: on CUDA, within 0.5 s.
step_start() {
    rm -rf "$results/cache"
    for _ in cold warm; do
        HAIRPIN_CACHE_DIR=$results/cache CUDA_CACHE_DISABLE=1 __GL_SHADER_DISK_CACHE_PATH=$results/cache \
            $bin/hairpin bench --backend "$1" --seconds 0 --json || return
    done
}

step_time() {
    for options in "" "-n 1000000" "-g repulsive" --preset={grand-prix,f1tenth,gates,fpv} {-g\ bezier,-g\ polar,-g\ hull,-g\ voronoi,-g\ checkpoint}" --set half_width=0.03"; do
        echo "$options"
        # shellcheck disable=SC2086
        $bin/hairpin bench --backend "$1" --seconds 0.3 --json $options || return
    done
}

step_verify() {
    $bin/hairpin verify --backend "$1"
}

step_test() {
    HAIRPIN_TEST_BACKEND=$1 $bin/suite crosscheck devices gates hills pipeline queries resident
}

step_soak() {
    HAIRPIN_TEST_BACKEND=$1 HAIRPIN_SOAK=100000,10 $bin/suite soak
}

# On an H100 the step should take 30 µs at most, and the reset 0.15 ms.
step_graphs() {
    [ "$1" = cuda ] || return 0
    $bin/queries --bench --noplot --warm-up-time 0.2 --measurement-time 1 replayed
}

step_python() {
    [ "$1" = cuda ] || return 0
    python3 -m zipfile -e $bin/*.whl $bin/python
    export PYTHONPATH=$PWD/$bin/python HAIRPIN_TEST_BACKEND=cuda XLA_PYTHON_CLIENT_PREALLOCATE=false
    python3 -m pytest -q -rs tests/python/test_{cuda,streams,drivers}.py &&
        python3 benches/python.py cuda && python3 examples/torch_graph.py
}

step_sanitize() {
    [ "$1" = cuda ] || return 0
    for tool in memcheck racecheck synccheck; do
        for options in "-g bezier,polar,hull,voronoi,checkpoint,circuit -n 24 --set spacing=0.05" \
            "-g repulsive -n 1" "--preset kart -n 2 --set height_range=8" "--preset fpv -n 8" "-n 2 --set half_width=0.004"; do
            # shellcheck disable=SC2086
            compute-sanitizer --tool $tool --error-exitcode 1 \
                $bin/hairpin generate --backend cuda $options -o "$results/sanitized.npz" || return
        done
    done
    HAIRPIN_TEST_BACKEND=cuda compute-sanitizer --error-exitcode 1 $bin/suite queries
}

step_profile() {
    [ "$1" = cuda ] || return 0
    ncu --set full --kernel-name make_tracks --launch-skip 1 --launch-count 1 \
        --force-overwrite --export "$results/make_tracks" --page details \
        $bin/hairpin bench --backend cuda --seconds 0
}

step_criterion() {
    $bin/generate --bench --noplot "$1/(bezier|regenerate)" &&
        $bin/queries --bench --noplot --warm-up-time 0.2 --measurement-time 0.5 --sample-size 10 "$1"
}

if [ "${1:-}" = build ]; then
    build
    exit
fi
[ $# -gt 0 ] || set -- start time verify test soak graphs python sanitize profile criterion
mkdir -p "$results"
tar -xzf $bin.tar.gz
$bin/hairpin devices
failed=0
for step in "$@"; do
    for backend in ${BACKENDS:-cuda wgpu}; do
        echo "== $step on $backend"
        "step_$step" "$backend" 2>&1 | tee -a "$results/$step.log" || { echo "FAILED: $step on $backend"; failed=1; }
    done
done
exit $failed
