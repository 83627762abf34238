//! What CubeCL has no way to tell CUDA's compiler.

use cubecl::ir::{FastMath, InstructionModes};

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

/// Shared memory by 32-bit byte addresses. Through a pointer, CUDA must allow for an index that
/// wraps round, and so spends two instructions on every address that could be an offset.
const SHARED_WORDS: &str = r#"
struct SharedWords {
    uint32 start;
    __device__ SharedWords(uint32* words) : start(__cvta_generic_to_shared(words)) {}
    __device__ uint32& operator[](uint32 index) const {
        return *(uint32*)__cvta_shared_to_generic(start + (index << 2));
    }
};
"#;

/// The mode in which CubeCL writes a division as `__fdividef`, and changes nothing else.
pub fn fast_division() -> InstructionModes {
    let lax = FastMath::ReducedPrecision | FastMath::UnsignedZero | FastMath::NotInf;
    InstructionModes { fp_math_mode: lax | FastMath::AllowReciprocal }
}

/// A kernel's source with the hints, if it is CUDA. A multiprocessor should hold `resident_units`.
pub fn add(source: &str, units: usize, resident_units: usize) -> Option<String> {
    let (declarations, kernel) = source.split_once("extern \"C\" __global__")?;
    let resident = format!("__launch_bounds__({units}, {})", resident_units / units);
    let kernel = kernel
        .replace(&format!("__launch_bounds__({units})"), &resident)
        .replace("uint32 *shared_memory_", "SharedWords shared_memory_")
        // Warps are always full.
        .replace("< warpSizeChecked", "< 32")
        // A unit runs most loops once or twice, so unrolling them only makes more to compile.
        .replace("\nfor (", "\n#pragma unroll 1\nfor (")
        .replace("\nwhile (", "\n#pragma unroll 1\nwhile (");
    Some(format!("{declarations}{ARITHMETIC}{SHARED_WORDS}extern \"C\" __global__{kernel}"))
}
