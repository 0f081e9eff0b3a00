//! Taking the container out of a PDB file, which is a set of streams that are cut into blocks.

use crate::bytes::{Bytes, Malformed};

pub const PDB_MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
/// The stream that holds the container.
pub const PDB_CONTAINER_STREAM: usize = 5;

pub fn from_pdb(pdb: &[u8]) -> Result<Vec<u8>, Malformed> {
    if !pdb.starts_with(PDB_MAGIC) {
        return Err(Malformed::new("this is no PDB file"));
    }
    let file = Bytes::new(pdb, "the PDB file");
    let block_size = file.size(32)?.max(1);
    let block = |number: usize| file.from(number.saturating_mul(block_size));
    // `numbers` starts with those of the stream's blocks.
    let stream = |numbers: Bytes, size: usize| {
        let mut stream = Vec::with_capacity(file.slice(0, size)?.data.len());
        for index in 0..size.div_ceil(block_size) {
            let length = block_size.min(size - stream.len());
            stream.extend_from_slice(block(numbers.size(4 * index)?)?.slice(0, length)?.data);
        }
        Ok::<_, Malformed>(stream)
    };

    // The directory has the count of streams, the size of each, and then the blocks of each.
    let directory = stream(block(file.size(52)?)?, file.size(44)?)?;
    let directory = Bytes::new(&directory, "the PDB file's directory");
    let sizes = directory.slice(4, directory.size(0)?.saturating_mul(4))?;
    let mut numbers = directory.from(4 + sizes.data.len())?;
    for earlier in 0..PDB_CONTAINER_STREAM {
        let blocks = sizes.size(4 * earlier)?.div_ceil(block_size);
        numbers = numbers.from(blocks.saturating_mul(4))?;
    }
    stream(numbers, sizes.size(4 * PDB_CONTAINER_STREAM)?)
}
