//! Debug information for a file of its own: a PDB whose only contents are a container, and the part
//! by which a shader names that file.

use crate::{Container, Malformed, PDB_CONTAINER_STREAM, PDB_MAGIC, ShaderHash, Tag};

const BLOCK_SIZE: usize = 512;
/// The file's header and the two maps of free blocks, of which there are none.
const FIXED_BLOCKS: usize = 3;
/// The stream that says which shader the file belongs to.
const IDENTITY_STREAM: usize = 1;
const VERSION_7: usize = 20_000_404;

fn words(values: impl IntoIterator<Item = usize>) -> impl Iterator<Item = u8> {
    values
        .into_iter()
        .flat_map(|value| (value as u32).to_le_bytes())
}

/// The `ILDN` part: flags, the name's length, and the name with at least one zero.
pub fn debug_name_part(name: &str) -> Vec<u8> {
    let mut part = vec![0, 0];
    part.extend((name.len() as u16).to_le_bytes());
    part.extend(name.bytes());
    part.resize((part.len() + 1).next_multiple_of(4), 0);
    part
}

impl ShaderHash {
    /// The name of a PDB file that was given none.
    pub fn pdb_name(self) -> String {
        format!("{self}.pdb")
    }
}

impl Container<'_> {
    /// The PDB file of a container that has debug information.
    pub fn to_pdb(&self) -> Result<Vec<u8>, Malformed> {
        let hash = ShaderHash::parse(self.part(Tag::HASH).unwrap_or_default())?;
        // A signature and an age follow the version, and an empty table of named streams the hash.
        let identity = words([VERSION_7, 0, 1])
            .chain(hash.digest)
            .chain(words([0, 0, 1, 0, 0, 0, 0]));
        let mut streams = vec![Vec::new(); PDB_CONTAINER_STREAM + 1];
        streams[IDENTITY_STREAM] = identity.collect();
        streams[PDB_CONTAINER_STREAM] =
            self.filtered(|tag| [Tag::ILDB, Tag::ILDN, Tag::HASH, Tag::STAT].contains(&tag));
        Ok(file_of(&streams))
    }
}

fn file_of(streams: &[Vec<u8>]) -> Vec<u8> {
    let mut file = vec![0; FIXED_BLOCKS * BLOCK_SIZE];
    // Gives the numbers of the blocks that the bytes take.
    let mut append = |bytes: &[u8]| {
        let first = file.len() / BLOCK_SIZE;
        file.extend(bytes);
        file.resize(file.len().next_multiple_of(BLOCK_SIZE), 0);
        first..file.len() / BLOCK_SIZE
    };
    let sizes = [streams.len()]
        .into_iter()
        .chain(streams.iter().map(Vec::len));
    let blocks = streams.iter().flat_map(|stream| append(stream));
    let directory: Vec<u8> = words(sizes.chain(blocks)).collect();
    let directory_blocks: Vec<u8> = words(append(&directory)).collect();
    let map = append(&directory_blocks);

    let (free_map, block_count) = (1, map.end);
    let fields = words([
        BLOCK_SIZE,
        free_map,
        block_count,
        directory.len(),
        0,
        map.start,
    ]);
    let header: Vec<u8> = PDB_MAGIC.iter().copied().chain(fields).collect();
    file[..header.len()].copy_from_slice(&header);
    file
}
