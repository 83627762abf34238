//! A program as CUDA C++, with what CubeCL has no way to tell CUDA's compiler.

use std::sync::Mutex;

use cubecl::Compiler;
use cubecl::ir::{FastMath, InstructionModes};
use cubecl_cuda::CudaCompiler;

use crate::backend::lock;
use crate::backend::program::Program;

/// NVRTC knows all that the kernels use of this header, which few machines have.
const INCLUDE: &str = "#include <cuda_runtime.h>";

/// Roots and quotients as one instruction each. They are good to 2 units in the last place and
/// take subnormal numbers for zero, as WGSL's may.
const ARITHMETIC: &str = r#"
#define APPROXIMATE(name) __device__ __forceinline__ float approximate_##name(float x) { \
    float y; asm(#name ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
APPROXIMATE(rcp) APPROXIMATE(sqrt) APPROXIMATE(rsqrt)
#define __fdividef(a, b) ((a) * approximate_rcp(b))
#define sqrt approximate_sqrt
#define rsqrt approximate_rsqrt
"#;

/// The mode in which CubeCL writes a division as `__fdividef`, and changes nothing else.
pub fn fast_division() -> InstructionModes {
    let lax = FastMath::ReducedPrecision | FastMath::UnsignedZero | FastMath::NotInf;
    InstructionModes { fp_math_mode: lax | FastMath::AllowReciprocal }
}

pub struct Source {
    pub text: String,
    pub shared_bytes: usize,
    /// The size of the kernel's last parameter.
    pub scalar_words: usize,
}

/// What to replace in CubeCL's text, and by what.
pub fn rewrites(program: &Program) -> [(String, String); 7] {
    let (units, cubes) = (program.units, program.resident_units / program.units);
    let kernel = "extern \"C\" __global__";
    [
        (INCLUDE, ""),
        (kernel, &format!("{ARITHMETIC}{kernel}")),
        (&format!("__launch_bounds__({units})"), &format!("__launch_bounds__({units}, {cubes})")),
        // One barrier serves both shared and global memory.
        ("__syncthreads();\n\n__syncthreads();", "__syncthreads();"),
        // Warps are always full.
        ("< warpSizeChecked", "< 32"),
        // A unit runs most loops once or twice, so unrolling them only makes more to compile.
        ("\nfor (", "\n#pragma unroll 1\nfor ("),
        ("\nwhile (", "\n#pragma unroll 1\nwhile ("),
    ]
    .map(|(old, new)| (old.to_owned(), new.to_owned()))
}

/// The source as CubeCL writes it.
pub fn plain_source(program: &Program) -> Result<Source, String> {
    // CubeCL numbers temporaries by one counter for the whole process, which each kernel resets.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = lock(&ONE_AT_A_TIME);
    let mut options = <CudaCompiler as Compiler>::CompilationOptions::default();
    options.supports_features.fast_math = true;
    options.supports_features.grid_constants = true;
    let kernel = program.compile::<CudaCompiler>(&options, &[])?;
    let (shared_bytes, scalar_words) =
        (kernel.shared_memory_size(), kernel.info.dynamic_meta_offset / 4);
    Ok(Source { text: kernel.to_string(), shared_bytes, scalar_words })
}

pub fn source(program: &Program) -> Result<Source, String> {
    let plain = plain_source(program)?;
    let text = rewrites(program).iter().fold(plain.text, |text, (old, new)| text.replace(old, new));
    Ok(Source { text, ..plain })
}
