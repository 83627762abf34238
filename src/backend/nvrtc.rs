//! Compiles kernels for an H100 without one, for tests.

use std::ffi::{CStr, CString};

use cubecl::prelude::*;
use cubecl::{CubeTask, ExecutionMode};
use cubecl_cpp::shared::{CompilationOptions, CppSupportedFeatures};
use cubecl_cuda::CudaCompiler;
use cubecl_cuda::install::{cccl_include_path, include_path};
use cudarc::nvrtc::result::{compile_program, create_program, get_program_log};

use super::Kernel;
use super::program::{Program, Target};
use crate::team::Planes;

/// Fails unless `kernel` compiles without spilling a register.
pub fn assert_compiles<K: Kernel>(kernel: K, buffers: usize, label: &str) {
    assert_eq!(spilled_bytes(kernel, buffers, label), 0, "{label} spills");
}

/// Compiles `kernel` for sm_90, and prints what it uses. With `HAIRPIN_DUMP_CUDA` set to a folder,
/// it leaves the source there.
pub fn spilled_bytes<K: Kernel>(kernel: K, buffers: usize, label: &str) -> usize {
    super::cuda::compiler_version().expect("this test needs NVRTC: see docs/architecture.md");
    let program = Program::new(
        kernel,
        buffers,
        Target { shared_words: 24 << 10, limits_loops: false, planes: Planes::Fixed(32) },
    );
    let supports_features =
        CppSupportedFeatures { fast_math: true, grid_constants: true, ..Default::default() };
    let options = CompilationOptions { supports_features, ..Default::default() };
    let compiled = program
        .compile(
            &mut CudaCompiler::default(),
            &options,
            ExecutionMode::Unchecked,
            program.address_type(),
        )
        .unwrap();
    assert!(compiled.source.contains(&format!("__launch_bounds__({}, ", program.setup.units)));
    let source = CString::new(compiled.source).unwrap();
    if let Some(folder) = std::env::var_os("HAIRPIN_DUMP_CUDA") {
        let path = std::path::Path::new(&folder).join(format!("{label}.cu"));
        std::fs::write(path, source.as_bytes()).unwrap();
    }
    let includes =
        [include_path(), cccl_include_path()].map(|path| format!("-I{}", path.display()));
    let flags = ["--gpu-architecture=sm_90a", "--ptxas-options=-v", &includes[0], &includes[1]];
    let started = std::time::Instant::now();
    let nvrtc = create_program(&source, None).unwrap();
    // SAFETY: the program was just created, and its log ends in a NUL.
    let (outcome, log) = unsafe {
        let outcome = compile_program(nvrtc, &flags);
        let log = get_program_log(nvrtc).unwrap();
        (outcome, CStr::from_ptr(log.as_ptr()).to_string_lossy().into_owned())
    };
    assert!(outcome.is_ok(), "{label}: {log}");
    let line = |word| log.lines().find(|line| line.contains(word)).unwrap_or_default().trim();
    let (units, shared, time) =
        (program.setup.units, compiled.repr.unwrap().shared_memory_size(), started.elapsed());
    println!("{label}: {units} units, {shared} B shared, {time:.1?}; {}", line("registers"));
    let (before, _) = line("spill").split_once(" bytes spill stores").unwrap();
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_copy() {
    assert_compiles(super::queue::CopyWords, 2, "copy");
}
