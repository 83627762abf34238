//! Running kernels as ordinary Rust, on rayon's threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Argument, Given, HostWords, Kernel, LaunchShape, lock};
use crate::error::{Error, Result};
use crate::team::{HOST_TEAM_WORDS, Job, Team};

/// A check that returns true to stop a long call on the CPU. Only the calling thread runs it.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

const INTERRUPT_PERIOD: Duration = Duration::from_millis(50);

/// Threads that can share a launch. A forked process inherits rayon's pool without its threads.
pub fn threads() -> usize {
    static FIRST_PROCESS: LazyLock<u32> = LazyLock::new(std::process::id);
    if *FIRST_PROCESS == std::process::id() { rayon::current_num_threads() } else { 1 }
}

/// `items`, to be shared among those threads. Rayon's own iterators would wait for ever in a forked process.
pub fn in_parallel<T: Send>(
    items: impl IntoParallelIterator<Item = T, Iter: IndexedParallelIterator>,
) -> impl IndexedParallelIterator<Item = T> {
    items.into_par_iter().with_min_len(if threads() == 1 { usize::MAX } else { 1 })
}

#[derive(Default)]
pub struct CpuQueue {
    /// Scratch memory that no launch is using.
    idle_scratch: Mutex<Vec<HostWords>>,
    pub interrupt: Mutex<Option<Interrupt>>,
}

impl CpuQueue {
    /// # Safety
    ///
    /// As for [`Queue::launch`](super::Queue::launch).
    pub unsafe fn launch<K: Kernel>(
        &self,
        kernel: K,
        jobs: usize,
        args: Given<K::Args>,
    ) -> Result<()> {
        let grain = kernel.grain();
        let workers = if jobs <= grain { 1 } else { jobs.div_ceil(grain).min(threads()) };
        let (scratch_words, cold_words) = match kernel.shape() {
            LaunchShape::Solo => (0, 0),
            LaunchShape::Team { scratch_words, cold_words, .. } => (scratch_words, cold_words),
        };
        let words = HOST_TEAM_WORDS + scratch_words + cold_words;
        // No lock is held while the jobs run: a thread of rayon's that waits for them may take up
        // another of its caller's tasks, and launch on this queue.
        let mut scratch = std::mem::take(&mut *lock(&self.idle_scratch));
        scratch.retain(|block| block.as_slice().len() >= words);
        while scratch.len() < workers {
            scratch.push(HostWords::zeroed(words)?);
        }

        let (next, stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        let work = |block: &HostWords, is_stopped: &dyn Fn() -> bool| {
            // SAFETY: the block is this thread's alone, and the caller answers for the arguments.
            let (memory, args) = unsafe { (block.view(), K::Args::on_cpu(args)) };
            let (team, scratch) = (Team::on_host(memory), memory.skip(HOST_TEAM_WORDS));
            let cold = scratch.skip(scratch_words);
            // SAFETY: the check outlives the loop.
            unsafe { team.set_interrupt(&is_stopped) };
            while !is_stopped() {
                let first = next.fetch_add(grain, Relaxed);
                if first >= jobs {
                    break;
                }
                let thread_end = jobs.min(first + grain);
                for index in first..thread_end {
                    kernel.run(&Job { index, thread_end, team, scratch, cold }, &args);
                }
            }
        };
        let interrupt = lock(&self.interrupt).clone();
        let checked = Cell::new(Instant::now());
        let check = || {
            if let Some(interrupt) = &interrupt
                && !stopped.load(Relaxed)
                && checked.get().elapsed() > INTERRUPT_PERIOD
            {
                stopped.store(interrupt(), Relaxed);
                checked.set(Instant::now());
            }
            stopped.load(Relaxed)
        };
        if workers == 1 {
            work(&scratch[0], &check);
        } else {
            let (busy, caller) = (AtomicUsize::new(0), thread::current());
            // The caller works too, so a short launch does not wait for a thread to wake.
            rayon::in_place_scope(|scope| {
                for block in &scratch[1..workers] {
                    scope.spawn(|_| {
                        let _busy = Busy::new(&busy, &caller);
                        work(block, &|| stopped.load(Relaxed));
                    });
                }
                work(&scratch[0], &check);
                // Another thread's last job may be long.
                while interrupt.is_some() && busy.load(Relaxed) > 0 && !check() {
                    thread::park_timeout(INTERRUPT_PERIOD);
                }
            });
        }
        *lock(&self.idle_scratch) = scratch;
        if stopped.into_inner() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// Counts a thread as working, and wakes the caller when it has finished.
struct Busy<'a>(&'a AtomicUsize, &'a thread::Thread);

impl<'a> Busy<'a> {
    fn new(count: &'a AtomicUsize, caller: &'a thread::Thread) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count, caller)
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
        self.1.unpark();
    }
}
