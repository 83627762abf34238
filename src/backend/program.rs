//! A kernel wrapped for a GPU: its parameters, its team, and the checks on the driver.

use cubecl::prelude::*;
use cubecl::{Compiler, ExecutionMode};

use super::{Argument, Kernel, LaunchShape, arguments};
use crate::team::{
    FlagsExpand, JobExpand, MAX_UNITS, Planes, Team, TeamExpand, Words, WordsExpand,
};

/// This word of WGPU's status buffer is set if the driver cut a loop short...
pub const CUT_SHORT: usize = 0;
/// ...and this one if it did not fill a team's planes in order.
pub const OUT_OF_ORDER: usize = 1;
pub const STATUS_WORDS: usize = 2;

const SOLO_UNITS: usize = 128;
/// Larger teams leave a GPU too few of them at a time, and do better from cached global memory.
const SHARED_WORDS: usize = 24 << 10;
/// A team that would take more keeps its cold memory in a buffer, so that four fit on a multiprocessor.
const SHARED_WITH_COLD_WORDS: usize = 12 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Cuda,
    Wgsl,
}

/// What shapes a kernel on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub language: Language,
    pub planes: Planes,
    pub shared_words: usize,
    /// The most cubes in a launch.
    pub max_cubes: usize,
    /// Mesa 22's lavapipe ends every loop once a unit has run 65,535 iterations in all.
    pub limits_loops: bool,
    /// The most work in one launch, in seconds of a CPU core, where the system would reset a GPU
    /// that takes too long.
    pub watchdog: Option<u32>,
}

arguments! {
    /// What every launch takes before its kernel's own arguments. Only GPUs read it.
    #[allow(dead_code)]
    pub struct LaunchArgs {
        pub first_job: usize,
        pub end_job: usize,
        /// What does not fit in shared memory, for each team.
        pub spill: Words,
    }
}

type Body<'a> = Box<dyn Fn(&mut Parameters, JobExpand) + 'a>;

pub struct Program<'a> {
    pub name: &'static str,
    /// Tells it from every other program on its device.
    pub id: KernelId,
    pub units: usize,
    pub resident_units: usize,
    /// Memory for each team, and the cold memory after it, or `None` if a job is one unit.
    team_words: Option<(usize, usize)>,
    target: Target,
    body: Body<'a>,
}

impl Program<'_> {
    pub fn new<K: Kernel>(kernel: K, target: Target) -> Self {
        let (units, team_words) = match kernel.shape() {
            LaunchShape::Solo => (SOLO_UNITS, None),
            LaunchShape::Team { width, scratch_words, cold_words } => {
                // Equal passes over a long loop, rather than a last one that leaves most units idle.
                let units = width.div_ceil(width.div_ceil(MAX_UNITS)).next_multiple_of(32);
                (units, Some((target.planes.team_words(units) + scratch_words, cold_words)))
            }
        };
        let body = Box::new(move |parameters: &mut Parameters, job| {
            let args = K::Args::declare(parameters);
            let (scope, end) = (&mut parameters.builder.scope, parameters.end_job.clone());
            run_job(scope, job, end, |scope, job| kernel.expand(scope, job, args));
        });
        let (id, resident_units) =
            (KernelId::new::<K>().info((kernel, target.planes)), kernel.resident_units());
        let mut program =
            Self { name: K::NAME, id, units, resident_units, team_words, target, body };
        if program.spilled_words().is_some() && program.shared_words() == 0 {
            // Addresses in global memory take twice the registers.
            program.resident_units = resident_units.min(768);
        }
        program
    }

    pub fn jobs_per_cube(&self) -> usize {
        if self.team_words.is_some() { 1 } else { self.units }
    }

    /// How much of a team's memory is shared memory: all of it, all but the cold memory, or none.
    fn shared_words(&self) -> usize {
        let (words, cold_words) = self.team_words.unwrap_or_default();
        let fits = |words: usize, most: usize| words <= self.target.shared_words.min(most);
        if fits(words + cold_words, SHARED_WITH_COLD_WORDS) {
            words + cold_words
        } else if fits(words, SHARED_WORDS) {
            words
        } else {
            0
        }
    }

    /// Each team's words of [`LaunchArgs::spill`], if it needs any.
    pub fn spilled_words(&self) -> Option<usize> {
        let (words, cold_words) = self.team_words?;
        Some(words + cold_words - self.shared_words()).filter(|&spilled| spilled > 0)
    }

    /// The program in `C`'s language. For WGSL, `bindings` is as in [`Parameters`].
    pub fn compile<C: Compiler + Default>(
        &self,
        options: &C::CompilationOptions,
        bindings: &[u8],
    ) -> Result<C::Representation, String> {
        let address = AddressType::U32.unsigned_type();
        C::default()
            .compile(self.define(bindings), options, ExecutionMode::Unchecked, address)
            .map_err(|error| error.to_string())
    }

    fn define(&self, bindings: &[u8]) -> KernelDefinition {
        let Target { language, planes, limits_loops, .. } = self.target;
        let mut parameters = Parameters::new(language, bindings);
        let launch = LaunchArgs::declare(&mut parameters);
        let (scope, is_team) = (&mut parameters.builder.scope, self.team_words.is_some());
        let (words, _) = self.team_words.unwrap_or_default();
        let spill = spilled_memory::expand(scope, launch.spill, self.spilled_words().unwrap_or(0));
        let memory = match self.shared_words() {
            0 => spill.clone(),
            words => {
                let shared = scope.create_shared_array(u32::as_type(scope), words, Some(16));
                WordsExpand::new(shared.into(), 0usize.into())
            }
        };
        let [memory, spill] = [memory, spill]
            .map(|view| if language == Language::Cuda { view.widened(scope) } else { view });
        let cold = if self.shared_words() == words {
            spill
        } else {
            memory.clone().__expand_skip_method(scope, words.into())
        };
        let (units, spilled) =
            (if is_team { self.units } else { 1 }, self.spilled_words().is_some());
        let scratch = memory.clone().__expand_skip_method(scope, planes.team_words(units).into());
        let team = TeamExpand { memory, units, spilled, planes };
        let index = job_index::expand(scope, launch.first_job, is_team);
        let thread_end = cubecl::frontend::add::expand(scope, index.clone(), 1usize.into());
        parameters.end_job = (!is_team).then(|| launch.end_job.clone());
        (self.body)(
            &mut parameters,
            JobExpand { index, thread_end, team: team.clone(), scratch, cold },
        );
        if language == Language::Wgsl {
            let status = parameters.words();
            check_driver::expand(parameters.scope(), team, status, launch.end_job, limits_loops);
        }
        // CubeCL would declare these in a random order, and kernels are cached by their text.
        let scope = parameters.scope();
        let mut variables = scope.allocator.take_variables();
        variables.sort_by_key(|variable| variable.index());
        scope.locals.extend(variables);
        let settings = KernelSettings::default().address_type(AddressType::U32);
        let cube = CubeDim::new_1d(self.units as u32);
        parameters.builder.build(settings.cube_dim(cube).kernel_name(self.name))
    }
}

/// Runs `body`, unless the job is past an `end` that its cube reaches over.
fn run_job(
    scope: &mut Scope,
    job: JobExpand,
    end: Option<NativeExpand<usize>>,
    body: impl FnOnce(&mut Scope, JobExpand),
) {
    let Some(end) = end else { return body(scope, job) };
    let wanted = cubecl::frontend::lt::expand(scope, job.index.clone(), end);
    if_expand(scope, wanted, |scope| body(scope, job));
}

/// Hands out a kernel's parameters in order.
///
/// On CUDA each buffer is a pointer. In WGSL it is a binding, which several may share, and a scalar
/// with its first word.
pub struct Parameters<'a> {
    builder: KernelBuilder,
    language: Language,
    /// The binding of each buffer that is still to come. They are numbered as they first appear.
    bindings: std::slice::Iter<'a, u8>,
    bound: Vec<NativeExpand<Array<u32>>>,
    end_job: Option<NativeExpand<usize>>,
}

impl<'a> Parameters<'a> {
    fn new(language: Language, bindings: &'a [u8]) -> Self {
        let mut builder = KernelBuilder::default();
        AddressType::U32.register(&mut builder.scope);
        #[cfg(feature = "cuda")]
        builder.scope.modes.replace(super::cuda::hints::fast_division());
        Self { builder, language, bindings: bindings.iter(), bound: Vec::new(), end_job: None }
    }

    pub fn scope(&mut self) -> &mut Scope {
        &mut self.builder.scope
    }

    pub fn scalar(&mut self) -> NativeExpand<u32> {
        let word = u32::as_type(self.scope());
        self.builder.scalar(word.storage_type()).into()
    }

    pub fn words(&mut self) -> WordsExpand {
        let word = u32::as_type(self.scope());
        let Some(&binding) = self.bindings.next() else {
            return WordsExpand::new(self.builder.output_array(word).into(), 0usize.into());
        };
        if usize::from(binding) == self.bound.len() {
            self.bound.push(self.builder.output_array(word).into());
        }
        WordsExpand::new(self.bound[usize::from(binding)].clone(), usize::declare(self))
    }

    pub fn flags(&mut self) -> FlagsExpand {
        if self.language == Language::Wgsl {
            return FlagsExpand::Words(self.words());
        }
        let byte = u8::as_type(self.scope());
        FlagsExpand::Bytes(self.builder.output_array(byte).into())
    }
}

#[cube]
fn spilled_memory(spill: Words, #[comptime] words: usize) -> Words {
    spill.skip(CUBE_POS_X as usize * words)
}

#[cube]
fn job_index(first: usize, #[comptime] team: bool) -> usize {
    first + select(team, CUBE_POS_X, CUBE_POS_X * CUBE_DIM_X + UNIT_POS_X) as usize
}

/// Tests what WGSL does not promise, and leaves any failure in `status` for the host.
#[cube]
fn check_driver(team: Team, status: Words, end_job: usize, #[comptime] limits_loops: bool) {
    if !team.is_in_order() {
        status.set_word(OUT_OF_ORDER, 1);
    }
    if limits_loops {
        // Three rounds, which the compiler cannot know. A spent budget allows only one.
        let mut power: u32 = 1;
        for _ in 0..end_job.min(1usize) + 2 {
            power *= 3;
        }
        if power != 27 {
            status.set_word(CUT_SHORT, 1);
        }
    }
}
