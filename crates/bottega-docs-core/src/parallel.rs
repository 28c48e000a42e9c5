//! Spreading independent jobs, such as pages or sheets, over the cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Formulas, XML and PDF objects are walked by recursion, within limits that this allows for.
pub const STACK_BYTES: usize = 256 << 20;
/// Each thread holds a job's memory, so a large machine must not run them all at once.
const MAX_THREADS: usize = 8;

/// Maps `jobs` in order. Each thread has a state of its own, such as a cache, made by `start`.
pub fn map_in_parallel<Job: Sync, State, Done: Send>(
    jobs: &[Job],
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Job) -> Done + Sync,
) -> Vec<Done> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut state = start();
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, work(&mut state, jobs.get(index)?))))
            .collect::<Vec<_>>()
    };
    let cores = if jobs.len() > 1 { thread::available_parallelism().ok() } else { None };
    let threads = cores.map_or(1, NonZero::get).min(MAX_THREADS).min(jobs.len());
    let mut done = thread::scope(|scope| {
        // Where a thread cannot be had, the others do its share.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain);
        let helpers: Vec<_> = (1..threads).flat_map(spawn).collect();
        let mut done = drain();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, done)| done).collect()
}
