//! What a signature is made of, and the numbers that DXIL has for it.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;
use umber_base::Span;
use umber_types::{Interpolation, Scalar};

/// A signature is a grid of so many rows, each of four columns.
pub const ROWS: u8 = 32;

macro_rules! semantics {
    ($($case:ident = $number:literal, $name:literal, $in_container:literal;)*) => {
        /// What an element means to the pipeline, by its number in metadata.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Semantic {
            $($case = $number,)*
        }

        impl Semantic {
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }

            /// Its `D3D_NAME`. That of a tessellation factor is for the quad domain.
            pub const fn in_container(self) -> u32 {
                match self {
                    $(Self::$case => $in_container,)*
                }
            }
        }
    };
}

semantics! {
    User = 0, "TEXCOORD", 0;
    VertexId = 1, "SV_VertexID", 6;
    InstanceId = 2, "SV_InstanceID", 8;
    Position = 3, "SV_Position", 1;
    Layer = 4, "SV_RenderTargetArrayIndex", 4;
    Viewport = 5, "SV_ViewportArrayIndex", 5;
    ClipDistance = 6, "SV_ClipDistance", 2;
    CullDistance = 7, "SV_CullDistance", 3;
    PrimitiveId = 10, "SV_PrimitiveID", 7;
    SampleIndex = 12, "SV_SampleIndex", 10;
    IsFrontFace = 13, "SV_IsFrontFace", 9;
    Coverage = 14, "SV_Coverage", 66;
    Target = 16, "SV_Target", 64;
    Depth = 17, "SV_Depth", 65;
    DepthLessEqual = 18, "SV_DepthLessEqual", 68;
    DepthGreaterEqual = 19, "SV_DepthGreaterEqual", 67;
    StencilReference = 20, "SV_StencilRef", 69;
    OuterFactor = 25, "SV_TessFactor", 11;
    InnerFactor = 26, "SV_InsideTessFactor", 12;
    Barycentrics = 28, "SV_Barycentrics", 23;
    ShadingRate = 29, "SV_ShadingRate", 24;
    CullPrimitive = 30, "SV_CullPrimitive", 25;
}

impl Semantic {
    pub fn is_depth(self) -> bool {
        self == Self::Depth || self.is_bounded_depth()
    }

    pub fn is_bounded_depth(self) -> bool {
        matches!(self, Self::DepthLessEqual | Self::DepthGreaterEqual)
    }
}

/// How an element is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// It is on no way to the rasterizer.
    #[default]
    None = 0,
    Flat = 1,
    Perspective = 2,
    PerspectiveCentroid = 3,
    Screen = 4,
    ScreenCentroid = 5,
    PerspectiveSample = 6,
    ScreenSample = 7,
}

impl Mode {
    pub fn of(asked: Interpolation) -> Self {
        let pair = match asked {
            _ if asked.contains(Interpolation::FLAT) => return Self::Flat,
            _ if asked.contains(Interpolation::SAMPLE) => {
                [Self::PerspectiveSample, Self::ScreenSample]
            }
            _ if asked.contains(Interpolation::CENTROID) => {
                [Self::PerspectiveCentroid, Self::ScreenCentroid]
            }
            _ => [Self::Perspective, Self::Screen],
        };
        pair[usize::from(asked.contains(Interpolation::NO_PERSPECTIVE))]
    }

    pub fn is_per_sample(self) -> bool {
        matches!(self, Self::PerspectiveSample | Self::ScreenSample)
    }
}

/// Which of an entry point's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
    /// A patch's constants, or the values of a mesh's primitives.
    Patch,
}

impl Side {
    pub const ALL: [Side; 3] = [Self::Input, Self::Output, Self::Patch];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub row: u8,
    pub column: u8,
}

/// A rectangle of scalars of one type, with one semantic.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: Cow<'static, str>,
    pub span: Span,
    pub semantic: Semantic,
    /// The semantic's index for each row.
    pub indices: SmallVec<[u32; 4]>,
    pub columns: u8,
    pub scalar: Scalar,
    pub mode: Mode,
    pub stream: u8,
    /// Some system values are listed, but are in no row.
    pub place: Option<Place>,
    /// The columns that the final code names, and those that it names in a row that varies.
    pub used: u8,
    pub indexed: u8,
}

impl Element {
    /// One of a single scalar, with index 0, that has no place yet.
    pub fn new(semantic: Semantic, scalar: Scalar, span: Span) -> Self {
        Self {
            name: semantic.name().into(),
            span,
            semantic,
            indices: SmallVec::from_slice(&[0]),
            columns: 1,
            scalar,
            mode: Mode::None,
            stream: 0,
            place: None,
            used: 0,
            indexed: 0,
        }
    }

    pub fn rows(&self) -> u8 {
        self.indices.len() as u8
    }

    pub fn scalars(&self) -> u32 {
        u32::from(self.rows()) * u32::from(self.columns)
    }

    /// A bit for each of its columns, from the first.
    pub fn mask(&self) -> u8 {
        (1 << self.columns) - 1
    }

    /// Its type's number in metadata, and in the container.
    pub fn type_numbers(&self) -> (u8, u8) {
        match self.scalar {
            Scalar::Bool => (1, 1),
            Scalar::I16 | Scalar::MinI16 => (2, 5),
            Scalar::U16 | Scalar::MinU16 => (3, 4),
            Scalar::I32 => (4, 2),
            Scalar::F16 | Scalar::MinF16 => (8, 6),
            Scalar::F32 => (9, 3),
            _ => (5, 1),
        }
    }

    /// The type that operations read and write it as.
    pub fn passed_as(&self) -> Scalar {
        match self.scalar {
            Scalar::Bool => Scalar::U32,
            other => other,
        }
    }
}

/// The elements of each side. An element's id is its position.
#[derive(Clone, Debug, Default)]
pub struct Signatures([Vec<Element>; 3]);

impl Index<Side> for Signatures {
    type Output = Vec<Element>;

    fn index(&self, side: Side) -> &Vec<Element> {
        &self.0[side as usize]
    }
}

impl IndexMut<Side> for Signatures {
    fn index_mut(&mut self, side: Side) -> &mut Vec<Element> {
        &mut self.0[side as usize]
    }
}

impl Signatures {
    pub fn all(&self) -> impl Iterator<Item = &Element> {
        self.0.iter().flatten()
    }

    pub fn find(&self, side: Side, semantic: Semantic) -> Option<&Element> {
        self[side].iter().find(|it| it.semantic == semantic)
    }

    /// One more than the number of a stream's last scalar, when each row counts four.
    #[inline(never)]
    pub fn extent(&self, side: Side, stream: u8) -> u32 {
        let end = |it: &Element| {
            let Place { row, column } = it.place.filter(|_| it.stream == stream)?;
            Some(u32::from(row + it.rows() - 1) * 4 + u32::from(column + it.columns))
        };
        self[side].iter().filter_map(end).max().unwrap_or(0)
    }

    pub fn rows(&self, side: Side, stream: u8) -> u8 {
        self.extent(side, stream).div_ceil(4) as u8
    }

    /// Whether a pixel shader with these runs for each sample.
    pub fn is_per_sample(&self) -> bool {
        let asks = |it: &Element| it.mode.is_per_sample() || it.semantic == Semantic::SampleIndex;
        self[Side::Input].iter().any(asks)
    }
}
