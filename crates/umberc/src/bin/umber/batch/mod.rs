//! `umber batch`: many jobs in one process, on all cores.
//!
//! `list` turns the file's lines into command lines, and `task` those into jobs. `build` runs them
//! a few thousand at a time, through `share`, which finds what needn't be compiled again, and tells
//! `tally` of each in the list's order. So nothing that is printed or written depends on timing.

mod build;
mod list;
mod ninja;
mod options;
mod shadermake;
mod share;
mod store;
mod tally;
mod task;
mod watch;

use clap::ArgMatches;

use crate::{LARGE_STACK, REFUSED, WRONG_USAGE, fail};
use build::Build;
use list::List;
use options::Options;
pub use options::command;
use store::Store;

pub fn run(matches: &ArgMatches) -> u8 {
    let options = match Options::new(matches) {
        Ok(options) => options,
        Err(message) => return fail(message, WRONG_USAGE),
    };
    perform(&options).unwrap_or_else(|message| fail(message, REFUSED))
}

fn perform(options: &Options) -> Result<u8, String> {
    let list = List::read(options)?;
    if let Some(file) = &options.ninja {
        return ninja::emit(&list, file);
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads);
    let started = threads.stack_size(LARGE_STACK).build_global();
    started.map_err(|error| format!("can't start the threads: {error}"))?;
    let store = options.cache.as_deref().map(Store::open).transpose()?;
    if options.watches {
        watch::forever(list, store.as_ref());
    }
    Ok(Build::new(&list, store.as_ref(), None).run())
}
