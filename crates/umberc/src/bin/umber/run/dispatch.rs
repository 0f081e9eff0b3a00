//! Shares a run out among the cores. Text is printed, and a fault chosen, as if it ran in order.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use umber_base::Names;
use umber_vm::{Bindings, Fault, Shader, Worker};

use super::printf;
use crate::progress::Progress;

/// The pieces whose text is held back together.
const BATCH: u32 = 4096;

pub struct Dispatch<'a> {
    pub shader: &'a Shader<'a>,
    pub bindings: &'a Bindings,
    pub names: &'a Names,
}

impl Dispatch<'_> {
    /// What each of `count` pieces gives, or the fault of the first that has one.
    pub fn run<T: Send>(
        &self,
        count: u32,
        piece: impl Fn(&mut Worker, u32) -> Result<T, Box<Fault>> + Sync,
    ) -> Result<Vec<T>, Box<Fault>> {
        let (progress, first_fault) = (Progress::new(count.into()), AtomicU32::new(u32::MAX));
        let run = |worker: &mut Worker, index| {
            (index < first_fault.load(Relaxed)).then(|| {
                let result =
                    piece(worker, index).inspect_err(|_| _ = first_fault.fetch_min(index, Relaxed));
                progress.advance();
                (worker.take_printed(), result)
            })
        };
        let mut results = Vec::new();
        for first in (0..count).step_by(BATCH as usize) {
            let batch = (first..count.min(first.saturating_add(BATCH))).into_par_iter();
            let batch: Vec<_> = batch
                .map_init(|| self.shader.worker(self.bindings), run)
                .collect();
            for (printed, result) in batch.into_iter().flatten() {
                if !printed.is_empty() {
                    let text = printf::lines(&printed, self.names);
                    _ = progress.suspend(|| crate::write::print(text.as_bytes()));
                }
                results.push(result?);
            }
        }
        Ok(results)
    }
}
