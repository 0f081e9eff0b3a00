//! The wrapper around a module's bitcode, in the `DXIL`, `STAT` and `ILDB` parts.

use crate::bytes::{Bytes, Malformed};

const MAGIC: [u8; 4] = *b"DXIL";
/// Where the magic number is, which is also where the bitcode's offset counts from.
const INNER_HEADER: usize = 8;
const HEADER_BYTES: usize = 24;

macro_rules! shader_kinds {
    ($($name:ident = $number:literal,)*) => {
        /// The stage that a program or a library's function is for. The numbers are Direct3D's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ShaderKind {
            $($name = $number,)*
        }

        impl ShaderKind {
            pub(crate) fn from_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

shader_kinds! {
    Pixel = 0,
    Vertex = 1,
    Geometry = 2,
    Hull = 3,
    Domain = 4,
    Compute = 5,
    Library = 6,
    RayGeneration = 7,
    Intersection = 8,
    AnyHit = 9,
    ClosestHit = 10,
    Miss = 11,
    Callable = 12,
    Mesh = 13,
    Amplification = 14,
    Node = 15,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Program<'a> {
    pub kind: ShaderKind,
    /// The `x` of shader model 6.x, and so of DXIL 1.x.
    pub minor: u8,
    pub bitcode: &'a [u8],
}

impl<'a> Program<'a> {
    pub fn parse(part: &'a [u8]) -> Result<Self, Malformed> {
        let part = Bytes::new(part, "the program");
        let inner = part.from(INNER_HEADER)?;
        let version = part.u32(0)?;
        match ShaderKind::from_number(version >> 16) {
            Some(kind) if inner.array(0)? == MAGIC => Ok(Self {
                kind,
                minor: version as u8 & 0xf,
                bitcode: inner.slice(inner.size(8)?, inner.size(12)?)?.data,
            }),
            _ => Err(Malformed::new("the program's header is not that of DXIL")),
        }
    }

    /// The kind and the shader model in one word, as the header and reflection give them.
    pub fn version(&self) -> u32 {
        (self.kind as u32) << 16 | 6 << 4 | u32::from(self.minor)
    }

    pub fn to_part(&self) -> Vec<u8> {
        let size = (HEADER_BYTES + self.bitcode.len()).next_multiple_of(4);
        let header = [
            self.version(),
            size as u32 / 4,
            u32::from_le_bytes(MAGIC),
            1 << 8 | u32::from(self.minor),
            (HEADER_BYTES - INNER_HEADER) as u32,
            self.bitcode.len() as u32,
        ];
        let mut part = Vec::with_capacity(size);
        part.extend(header.into_iter().flat_map(u32::to_le_bytes));
        part.extend_from_slice(self.bitcode);
        part.resize(size, 0);
        part
    }
}
