#!/usr/bin/env bash
# Runs every GPU check and timing from prebuilt binaries, so that the GPU machine needs no Rust.
#
#   benches/gpu.sh build          here: builds, and packs the binaries in target/gpu.tar.gz
#   benches/gpu.sh [STEP ...]     there, with that file copied along; the default is all steps
#
# Steps: cold, time, verify, test, soak, sanitize, profile, criterion. Logs go to $RESULTS (target/gpu-results).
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
    tar -czf $bin.tar.gz $bin
    rm -r $bin
    du -h $bin.tar.gz
}

# The first batch, with the drivers' caches of compiled kernels turned off.
step_cold() {
    CUDA_CACHE_DISABLE=1 __GL_SHADER_DISK_CACHE=0 $bin/hairpin bench --backend "$1" -n 1 --seconds 0 --json
}

step_time() {
    for options in "" "-n 1000000" "-g repulsive" {-g\ bezier,-g\ polar,-g\ hull,-g\ voronoi,-g\ checkpoint}" --set half_width=0.03"; do
        echo "$options"
        # shellcheck disable=SC2086
        $bin/hairpin bench --backend "$1" --seconds 0.3 --json $options || return
    done
}

step_verify() {
    $bin/hairpin verify --backend "$1"
}

step_test() {
    HAIRPIN_TEST_BACKEND=$1 $bin/suite crosscheck pipeline queries
}

# Crowded tracks take the rare paths. With 24 attempts none should stay invalid, so one that does
# means that a cube's units lost step, which the sanitizers can hide.
step_soak() {
    $bin/hairpin bench --backend "$1" -n 500000 --seconds 20 --json \
        --set min_num_points=30 --set max_num_points=40 --set max_attempts=24 | grep '"invalid":0,'
}

step_sanitize() {
    [ "$1" = cuda ] || return 0
    for tool in memcheck racecheck synccheck; do
        for options in "-g bezier,polar,hull,voronoi,checkpoint,circuit -n 24 --set spacing=0.05" \
            "-g repulsive -n 1" "-n 2 --set half_width=0.004"; do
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
[ $# -gt 0 ] || set -- cold time verify test soak sanitize profile criterion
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
