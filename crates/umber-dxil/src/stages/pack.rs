//! Gives the elements of a signature their rows and columns.
//!
//! Direct3D links stages by these places, so a shader from here pairs with one from DXC only if
//! both choose alike. Each choice below is therefore DXC's, whether or not it is the tightest.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;
use umber_base::sort_by_key;
use umber_types::Stage;

use super::element::{Element, Mode, Place, ROWS, Semantic, Side};

/// The rows that clip and cull distances have between them.
const DISTANCE_ROWS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    User,
    System,
    Distance,
    Factor,
    /// The pipeline makes it if no earlier stage does.
    Generated,
}

impl Class {
    /// `None` for what is listed without a place.
    fn of(semantic: Semantic, stage: Stage, side: Side) -> Option<Self> {
        use Semantic::*;
        Some(match semantic {
            User | Target => Self::User,
            ClipDistance | CullDistance => Self::Distance,
            OuterFactor | InnerFactor => Self::Factor,
            PrimitiveId if stage == Stage::Mesh => Self::System,
            PrimitiveId if (stage, side) == (Stage::Geometry, Side::Input) => return None,
            PrimitiveId | IsFrontFace => Self::Generated,
            VertexId | InstanceId | Position | Layer | Viewport | ShadingRate => Self::System,
            SampleIndex | Coverage | Depth | DepthLessEqual | DepthGreaterEqual
            | StencilReference | Barycentrics | CullPrimitive => return None,
        })
    }

    /// Ranks never fall from left to right in a row.
    fn rank(self) -> u8 {
        match self {
            Self::User => 0,
            Self::System | Self::Distance | Self::Factor => 1,
            Self::Generated => 2,
        }
    }

    /// Whether it can share a row with an element that an index runs through.
    fn bears_indexing(self) -> bool {
        !matches!(self, Self::System | Self::Generated)
    }
}

/// What decides where an element may go.
#[derive(Clone, Copy)]
struct Piece {
    id: usize,
    class: Class,
    rows: u8,
    columns: u8,
    mode: Mode,
    is_narrow: bool,
}

impl Piece {
    fn new(id: usize, element: &Element, class: Class) -> Self {
        Self {
            id,
            class,
            rows: element.rows(),
            columns: element.columns,
            mode: element.mode,
            is_narrow: element.scalar.bits() == 16,
        }
    }

    /// A bit if it goes on above that row of its own, and a bit if it goes on below.
    fn ties(self, row: u8) -> u8 {
        u8::from(row > 0) | u8::from(row + 1 < self.rows) << 1
    }

    fn is_factor_array(self) -> bool {
        self.class == Class::Factor && self.rows > 1
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    ranks: [Option<u8>; 4],
    /// The mode and the width of all that is in it.
    style: Option<(Mode, bool)>,
    ties: u8,
    /// No more ties may be added.
    is_sealed: bool,
}

impl Row {
    fn takes(&self, piece: Piece, ties: u8, column: u8) -> bool {
        let (all, rank) = (self.ties | ties, piece.class.rank());
        let is_in_order = |(at, other): (u8, Option<u8>)| match other {
            None => true,
            Some(other) if at < column => other <= rank,
            Some(other) => at >= column + piece.columns && other >= rank,
        };
        (self.ties == 0 || piece.class.bears_indexing())
            && (all == self.ties || !self.is_sealed)
            && (all == ties || piece.class != Class::Factor)
            && (self.style).is_none_or(|style| style == (piece.mode, piece.is_narrow))
            && (0..).zip(self.ranks).all(is_in_order)
    }

    fn add(&mut self, piece: Piece, ties: u8, column: u8) {
        self.ranks[column.into()..][..piece.columns.into()].fill(Some(piece.class.rank()));
        self.style = Some((piece.mode, piece.is_narrow));
        self.ties |= ties;
        self.is_sealed |= piece.class == Class::Factor || !piece.class.bears_indexing();
    }
}

#[derive(Clone, Default)]
struct Grid([Row; ROWS as usize]);

impl Grid {
    /// Takes the first place among `rows` that fits. Factors keep right, and leave the most room.
    fn put(&mut self, piece: Piece, rows: Range<u8>) -> Option<Place> {
        let first = if piece.is_factor_array() { 3 } else { 0 };
        let place = (rows.start..(rows.end + 1).checked_sub(piece.rows)?)
            .flat_map(|row| (first..=4 - piece.columns).map(move |column| Place { row, column }))
            .find(|place| {
                let mut own = (0..piece.rows).zip(&self.0[place.row.into()..]);
                own.all(|(index, row)| row.takes(piece, piece.ties(index), place.column))
            })?;
        for (index, row) in (0..piece.rows).zip(&mut self.0[place.row.into()..]) {
            row.add(piece, piece.ties(index), place.column);
        }
        Some(place)
    }
}

/// The elements of one stream, while they get their places. Failing gives the id of one that has none.
struct Packer<'a> {
    elements: &'a mut [Element],
    grid: Grid,
}

impl Packer<'_> {
    fn put(&mut self, piece: Piece, rows: Range<u8>) -> Result<(), usize> {
        self.elements[piece.id].place = Some(self.grid.put(piece, rows).ok_or(piece.id)?);
        Ok(())
    }

    /// No element's place depends on a later one, so a stage may read a prefix of another's outputs.
    fn in_order(&mut self, pieces: &[Piece]) -> Result<(), usize> {
        // Distances are packed apart, and each row that they open takes a whole row of the grid.
        let (mut distances, mut opened) = (Grid::default(), SmallVec::<[u8; 2]>::new());
        for &piece in pieces {
            if piece.class != Class::Distance {
                self.put(piece, 0..ROWS)?;
                continue;
            }
            let own = distances.put(piece, 0..DISTANCE_ROWS).ok_or(piece.id)?;
            let rows = (own.row + piece.rows).saturating_sub(opened.len() as u8);
            if rows > 0 {
                let from = opened.last().filter(|_| piece.rows > 1);
                let whole = Piece {
                    rows,
                    columns: 4,
                    ..piece
                };
                let place = self.grid.put(whole, from.map_or(0, |row| row + 1)..ROWS);
                let row = place.ok_or(piece.id)?.row;
                opened.extend(row..row + rows);
            }
            if piece.rows > 1 && opened[0] + 1 != opened[1] {
                return Err(piece.id);
            }
            let row = opened[usize::from(own.row)];
            self.elements[piece.id].place = Some(Place { row, ..own });
        }
        Ok(())
    }

    /// Those that are hardest to place go first.
    fn tightly(&mut self, pieces: &mut [Piece]) -> Result<(), usize> {
        let turn = |piece: &Piece| match piece.class {
            Class::User | Class::System if piece.columns == 4 => 0,
            _ if piece.is_factor_array() => 1,
            Class::User => 2,
            Class::System | Class::Factor => 3,
            Class::Distance => 4,
            Class::Generated => 5,
        };
        sort_by_key(pieces, |it| {
            (turn(it), it.mode, Reverse((it.rows, it.columns)))
        });
        for group in pieces.chunk_by(|a, b| turn(a) == turn(b)) {
            match group[0].class {
                Class::Distance if group.iter().any(|it| it.rows > 1) => self.in_two_rows(group)?,
                Class::Distance => self.row_by_row(group)?,
                _ => group.iter().try_for_each(|&it| self.put(it, 0..ROWS))?,
            }
        }
        Ok(())
    }

    /// Puts all the distances into the first pair of neighbouring rows that has room for them.
    fn in_two_rows(&mut self, distances: &[Piece]) -> Result<(), usize> {
        let before = self.grid.clone();
        for row in 0..=ROWS - DISTANCE_ROWS {
            let rows = row..row + DISTANCE_ROWS;
            if distances
                .iter()
                .all(|&it| self.put(it, rows.clone()).is_ok())
            {
                return Ok(());
            }
            self.grid = before.clone();
        }
        Err(distances[0].id)
    }

    /// Packs the distances apart, and then moves each of their rows to where it fits as one piece.
    fn row_by_row(&mut self, distances: &[Piece]) -> Result<(), usize> {
        let mut apart = Grid::default();
        let mut rows = [const { Vec::new() }; DISTANCE_ROWS as usize];
        for &piece in distances {
            let own = apart.put(piece, 0..DISTANCE_ROWS).ok_or(piece.id)?;
            rows[usize::from(own.row)].push(piece);
        }
        for row in rows.iter().filter(|row| !row.is_empty()) {
            let columns = row.iter().map(|it| it.columns).sum();
            let joined = Piece { columns, ..row[0] };
            let mut place = self.grid.put(joined, 0..ROWS).ok_or(joined.id)?;
            for piece in row {
                self.elements[piece.id].place = Some(place);
                place.column += piece.columns;
            }
        }
        Ok(())
    }
}

/// Whether such an element is given a row.
pub fn takes_place(semantic: Semantic, stage: Stage, side: Side) -> bool {
    Class::of(semantic, stage, side).is_some()
}

/// Places the elements of one signature, or gives the id of one for which there is no room.
pub fn run(elements: &mut [Element], stage: Stage, side: Side, tight: bool) -> Result<(), usize> {
    let streams = elements.iter().map(|it| it.stream + 1).max().unwrap_or(0);
    for stream in 0..streams {
        let piece = |(id, element): (usize, &Element)| {
            let class = Class::of(element.semantic, stage, side)?;
            (element.stream == stream).then(|| Piece::new(id, element, class))
        };
        let mut pieces: Vec<_> = elements.iter().enumerate().filter_map(piece).collect();
        let grid = Grid::default();
        let mut packer = Packer { elements, grid };
        match (stage, side) {
            (Stage::Vertex, Side::Input) => {
                let mut next = 0;
                for piece in pieces {
                    packer.put(piece, next..ROWS)?;
                    next += piece.rows;
                }
            }
            (Stage::Pixel, Side::Output) => {
                for piece in pieces {
                    let row = packer.elements[piece.id].indices[0].min(ROWS.into()) as u8;
                    packer.put(piece, row..(row + 1).min(8))?;
                }
            }
            _ if tight => packer.tightly(&mut pieces)?,
            _ => packer.in_order(&pieces)?,
        }
    }
    Ok(())
}

/// Whether a pixel's inputs leave a column for the runtime to pass the view in.
pub fn has_room_for_view(inputs: &[Element]) -> bool {
    let mut grid = Grid::default();
    for (id, element) in inputs.iter().enumerate() {
        let class = Class::of(element.semantic, Stage::Pixel, Side::Input);
        if let Some((class, place)) = class.zip(element.place) {
            let piece = Piece::new(id, element, class);
            for (index, row) in (0..piece.rows).zip(&mut grid.0[place.row.into()..]) {
                row.add(piece, piece.ties(index), place.column);
            }
        }
    }
    let view = Piece {
        id: 0,
        class: Class::Generated,
        rows: 1,
        columns: 1,
        mode: Mode::Flat,
        is_narrow: false,
    };
    grid.put(view, 0..ROWS).is_some()
}
