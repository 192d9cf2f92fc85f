//! Spreads reading over the processor's cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Items that a thread takes at a time. A list of no more than this starts no thread.
const BATCH: usize = 64;

/// `filter_map` in order, where each thread has a scratch value of its own.
pub fn filter_map_in_parallel<T: Sync, S: Default, R: Send>(
    items: &[T],
    map: impl Fn(&mut S, &T) -> Option<R> + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut scratch, mut found) = (S::default(), Vec::new());
        loop {
            let start = next.fetch_add(BATCH, Ordering::Relaxed);
            if start >= items.len() {
                return found;
            }
            let batch = items[start..].iter().take(BATCH).zip(start..);
            found.extend(batch.filter_map(|(item, index)| Some((index, map(&mut scratch, item)?))));
        }
    };
    let threads = match items.len().div_ceil(BATCH) {
        0 | 1 => 1,
        batches => batches.min(std::thread::available_parallelism().map_or(1, NonZero::get)),
    };
    let mut found = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut found = work();
        for thread in others {
            found.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        found
    });
    found.sort_by_key(|(index, _)| *index);
    found.into_iter().map(|(_, result)| result).collect()
}
