//! Compiles kernels for an H100 without one, for tests.

use super::compiler::Compiler;
use super::hints;
use crate::backend::Kernel;
use crate::backend::program::Program;

fn for_an_h100(kernel: impl Kernel) -> Program<'static> {
    Program::new(kernel, super::target(227 << 10))
}

/// Fails unless `kernel` compiles without spilling a register.
pub fn assert_compiles(kernel: impl Kernel, label: &str) {
    assert_eq!(spilled_bytes(kernel, label), 0, "{label} spills");
}

/// Compiles `kernel` for sm_90, and prints what it uses. With `HAIRPIN_DUMP_CUDA` set to a folder,
/// it leaves the source there.
pub fn spilled_bytes(kernel: impl Kernel, label: &str) -> usize {
    let compiler = Compiler::find(13_000, 90).expect("this test needs NVRTC: see docs/testing.md");
    let program = for_an_h100(kernel);
    let source = hints::source(&program).unwrap();
    if let Some(folder) = std::env::var_os("HAIRPIN_DUMP_CUDA") {
        let path = std::path::Path::new(&folder).join(format!("{label}.cu"));
        std::fs::write(path, &source.text).unwrap();
    }
    let started = std::time::Instant::now();
    let (_, log) = compiler.compile_afresh(&source.text, &["--ptxas-options=-v".into()]).unwrap();
    let line = |word| log.lines().find(|line| line.contains(word)).unwrap_or_default().trim();
    let (units, shared, time) = (program.units, source.shared_bytes, started.elapsed());
    println!("{label}: {units} units, {shared} B shared, {time:.1?}; {}", line("registers"));
    let (before, _) = line("spill").split_once(" bytes spill stores").unwrap();
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

/// Fails unless each of the hints finds its place in `kernel`, and leaves none out. Another release
/// of CubeCL could word its output otherwise, and the kernels would only be slower.
pub fn assert_takes_every_hint(kernel: impl Kernel) {
    let program = for_an_h100(kernel);
    let [plain, hinted] =
        [hints::plain_source, hints::source].map(|source| source(&program).unwrap().text);
    for (old, _) in hints::rewrites(&program) {
        assert!(plain.contains(&old), "CubeCL no longer writes {old:?}");
    }
    for call in ["__fdividef(", " sqrt(", " rsqrt("] {
        assert!(plain.contains(call), "CubeCL no longer writes {call:?}");
    }
    let count = |text: &str| hinted.matches(text).count();
    // CubeCL's own loops over a warp's lanes are better unrolled.
    let loops = count("for (") + count("while (") - count("for (uint offset = 1;");
    assert_eq!(count("#pragma unroll 1\n"), loops);
    assert_eq!(count("#include"), 0);
    assert_eq!(hints::source(&program).unwrap().text, hinted, "kernels are cached by their text");
}
