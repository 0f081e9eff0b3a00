//! DXIL's debug information: whether there is any, and where it goes.

use umber_dxil::DebugOptions;

use super::finish::{Draft, require};
use crate::dxil::Embedding;

/// The options that concern it, but for `-Zi` and `-Fd`.
#[derive(Default)]
pub(super) struct DebugFlags {
    pub only_for_file: bool,
    pub embeds: bool,
    pub in_private_part: bool,
    pub hashes_source: bool,
    pub hashes_binary: bool,
    /// The whole command line.
    pub arguments: Vec<String>,
}

impl Draft {
    pub(super) fn settle_debug_info(&mut self) -> Result<(), String> {
        let (mut flags, job) = (std::mem::take(&mut self.debug_flags), &mut self.job);
        let path = job
            .paths
            .debug_info
            .as_ref()
            .map(|path| path.to_string_lossy());
        if !job.is_for_dxil() {
            return require(
                path.is_none(),
                "`-Fd` is for DXIL; SPIR-V holds its debug information itself",
            );
        }
        let is_wanted = self.wants_debug_info || flags.only_for_file;
        for (holds, otherwise) in [
            (
                self.wants_debug_info || !flags.embeds,
                "`-Qembed_debug` needs `-Zi`",
            ),
            (
                !(self.wants_debug_info && flags.only_for_file),
                "`-Zi` and `-Zs` exclude each other",
            ),
            (
                !(flags.hashes_source && flags.hashes_binary),
                "`-Zss` and `-Zsb` exclude each other",
            ),
            (
                !flags.in_private_part || job.dxil.private_data.is_none(),
                "`-Qpdb_in_private` and `-setprivate` exclude each other",
            ),
            (
                is_wanted || !flags.hashes_source,
                "`-Zss` needs `-Zi` or `-Zs`",
            ),
            (is_wanted || path.is_none(), "`-Fd` needs `-Zi` or `-Zs`"),
        ] {
            require(holds, otherwise)?;
        }
        job.dxil.embedding = match flags {
            DebugFlags { embeds: true, .. } => Embedding::Always,
            DebugFlags {
                only_for_file: true,
                ..
            } => Embedding::Never,
            _ => Embedding::WithoutFile,
        };
        flags
            .arguments
            .retain(|argument| job.input.as_os_str() != argument.as_str());
        job.dxil.has_private_pdb = flags.in_private_part;
        job.dxil.options.debug = is_wanted.then(|| DebugOptions {
            arguments: flags.arguments,
            defines: Vec::new(),
            hashes_source: flags.hashes_source,
            file_name: path
                .filter(|path| !path.ends_with(['/', '\\']))
                .map(Into::into),
        });
        Ok(())
    }
}
