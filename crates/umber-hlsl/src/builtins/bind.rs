//! Matches a call's arguments to a row, and works out the types of its parameters and result.

use smallvec::SmallVec;
use umber_base::{Diagnostic, Reported, Span};

use super::BuiltinCall;
use super::objects::{Family, Receiver};
use super::row::{Generic, Kind, Lowering, Mode, Pattern, Row, Shapes, Slot};
use crate::check::{Checker, TemplateArg, Ty, Value, Values};
use crate::scalar::{Scalar, Shape};

type Param = &'static (&'static str, Pattern);

/// A row that takes a call's arguments.
pub struct Match {
    pub row: &'static Row,
    /// One for each argument.
    pub params: SmallVec<[Param; 8]>,
    pub types: SmallVec<[Ty; 6]>,
    pub result: Ty,
}

/// A call whose arguments have been converted, as a lowering gets it.
#[derive(Clone)]
pub struct Bound<'c> {
    pub call: BuiltinCall<'c>,
    pub receiver: Option<Value>,
    pub args: Values,
    pub slots: SmallVec<[Slot; 8]>,
    pub result: Ty,
}

impl Bound<'_> {
    pub fn span(&self) -> Span {
        self.call.ident.span
    }
}

pub enum Mismatch {
    Count,
    /// The argument of that number, its parameter's name, and what is needed of it.
    Argument(usize, &'static str, Need),
}

pub enum Need {
    Type(Ty),
    Lanes(u8),
    Text(&'static str),
}

impl Row {
    /// Its parameters, without those that the receiver lacks.
    fn params_on(&self, receiver: Option<Receiver>) -> impl Iterator<Item = Param> {
        let exists =
            move |(_, pattern): &Param| receiver.is_none_or(|receiver| receiver.has(*pattern));
        self.params.iter().filter(exists)
    }

    fn takes(&self, receiver: Option<Receiver>, count: usize) -> bool {
        let (mut least, mut most) = (0, 0);
        for (_, pattern) in self.params_on(receiver) {
            if pattern.kind == Kind::Rest {
                return least <= count;
            }
            least += usize::from(!pattern.is_optional);
            most += 1;
        }
        (least..=most).contains(&count)
    }
}

/// The shape that two arguments share.
fn shared_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
        (Shape::Matrix(a, b), Shape::Matrix(c, d)) => Some(Shape::Matrix(a.min(c), b.min(d))),
        _ => None,
    }
}

impl Shapes {
    /// What an argument of that shape is taken as.
    fn admit(self, shape: Shape) -> Result<Shape, Need> {
        match (self, shape) {
            (Self::Lanes(lanes), Shape::Scalar) => Ok(Shape::Vector(lanes)),
            (Self::Lanes(lanes), Shape::Vector(has)) if has >= lanes => Ok(Shape::Vector(lanes)),
            (Self::Lanes(lanes), _) => Err(Need::Lanes(lanes)),
            (Self::Pairs, Shape::Vector(2 | 4)) => Ok(shape),
            (Self::Pairs, _) => Err(Need::Text("a vector of two or four components")),
            (Self::Any, _) | (_, Shape::Scalar) => Ok(shape),
            (Self::Scalars, _) if shape.count() == 1 => Ok(Shape::Scalar),
            (Self::Scalars, _) => Err(Need::Text("a scalar")),
            (Self::Vectors, Shape::Vector(_)) | (Self::Matrices, Shape::Matrix(..)) => Ok(shape),
            (Self::Vectors, _) => Err(Need::Text("a scalar or a vector")),
            (Self::Squares, Shape::Matrix(rows, columns)) => {
                Ok(Shape::Matrix(rows.min(columns), rows.min(columns)))
            }
            (Self::Matrices | Self::Squares, _) => Err(Need::Text("a matrix")),
        }
    }
}

impl Generic {
    /// What `T`'s scalar is, if the arguments' common one is `scalar`.
    pub fn admit(self, scalar: Scalar) -> Scalar {
        match scalar {
            _ if self.scalars.contains(&scalar) => scalar,
            Scalar::PackedInt8 | Scalar::PackedUInt8 => self.admit(Scalar::UInt),
            _ => self.scalars[0],
        }
    }

    fn refuses(self, scalar: Scalar) -> Option<Need> {
        let fits = self.scalars.contains(&scalar) || scalar.is_literal();
        self.only.filter(|_| !fits).map(Need::Text)
    }
}

impl Checker<'_> {
    /// The first of the rows that takes the call.
    pub(super) fn find_match(
        &mut self,
        rows: &'static [Row],
        receiver: Option<Receiver>,
        call: BuiltinCall,
    ) -> Result<Match, Mismatch> {
        let mut furthest = Mismatch::Count;
        for row in rows
            .iter()
            .filter(|row| receiver.is_none_or(|receiver| receiver.offers(row)))
        {
            if !row.takes(receiver, call.args.len()) {
                continue;
            }
            match self.match_row(row, receiver, call) {
                Ok(found) => return Ok(found),
                Err(mismatch) if matches!(furthest, Mismatch::Count) => furthest = mismatch,
                Err(_) => {}
            }
        }
        Err(furthest)
    }

    fn match_row(
        &mut self,
        row: &'static Row,
        receiver: Option<Receiver>,
        call: BuiltinCall,
    ) -> Result<Match, Mismatch> {
        let mut params: SmallVec<[Param; 8]> =
            row.params_on(receiver).take(call.args.len()).collect();
        if let Some(&rest) = params.last() {
            params.resize(call.args.len(), rest);
        }
        let generic = self.deduce(row, &params, call.args)?;
        let mut types = SmallVec::new();
        for (index, (&&(name, pattern), &arg)) in params.iter().zip(call.args).enumerate() {
            let ty = self.pattern_type(pattern, generic, receiver, call, Some(arg));
            let need = self.unmet(pattern, arg, ty);
            need.map_or(Ok(()), |need| Err(Mismatch::Argument(index, name, need)))?;
            types.push(ty);
        }
        let result = self.pattern_type(row.result, generic, receiver, call, None);
        Ok(Match {
            row,
            params,
            types,
            result,
        })
    }

    /// Works out `T`.
    fn deduce(&mut self, row: &Row, params: &[Param], args: &[Value]) -> Result<Ty, Mismatch> {
        let (mut scalar, mut shape) = (None::<Scalar>, Shape::Scalar);
        for (index, (&&(name, pattern), &arg)) in params.iter().zip(args).enumerate() {
            let (gives_scalar, gives_shape) = match pattern.kind {
                Kind::Generic | Kind::Target => (true, true),
                Kind::Element => (true, false),
                Kind::Shaped(_) => (false, true),
                _ => continue,
            };
            let fail = |need| Mismatch::Argument(index, name, need);
            let numeric = self.arithmetic(arg.ty);
            let (own_scalar, own_shape) =
                numeric.ok_or(fail(Need::Text("a scalar, a vector or a matrix")))?;
            if let Some(need) = row.generic.refuses(own_scalar).filter(|_| gives_scalar) {
                return Err(fail(need));
            }
            if pattern.kind == Kind::Target {
                return Shapes::Scalars
                    .admit(own_shape)
                    .map(|_| Ty::scalar(own_scalar))
                    .map_err(fail);
            }
            if gives_scalar && !(pattern.mode == Mode::Out && pattern.is_optional) {
                scalar = Some(scalar.map_or(own_scalar, |scalar| scalar.common(own_scalar)));
            }
            if gives_shape {
                let own_shape = row.generic.shapes.admit(own_shape).map_err(fail)?;
                let other = Need::Text(if shape.is_matrix() {
                    "a scalar or a matrix"
                } else {
                    "a scalar or a vector"
                });
                shape = shared_shape(shape, own_shape).ok_or(fail(other))?;
            }
        }
        if let Shapes::Lanes(lanes) = row.generic.shapes {
            shape = Shape::Vector(lanes);
        }
        let scalar = match scalar {
            Some(literal) if literal.is_literal() => {
                self.scalar_for_literals(row, literal, params, args)
            }
            other => row.generic.admit(other.unwrap_or(Scalar::Float)),
        };
        Ok(Ty::new(scalar, shape))
    }

    /// Literals give a literal where the result can take its type from its context, as they can.
    fn scalar_for_literals(
        &mut self,
        row: &Row,
        literal: Scalar,
        params: &[Param],
        args: &[Value],
    ) -> Scalar {
        use umber_types::Traits;
        let scalars = row.generic.scalars;
        let is_retypable = match row.lowering {
            Lowering::Operation(op, _)
                if op.is(Traits::CONVERGENT | Traits::DERIVATIVE | Traits::FREE) =>
            {
                false
            }
            // Bits depend on the width that they are computed at.
            _ if !scalars.contains(&Scalar::Float) => false,
            Lowering::Operation(..) => true,
            _ => args.iter().all(|&arg| self.as_constant(arg).is_some()) && row.needs.model == 0,
        };
        let follows = matches!(row.result.kind, Kind::Generic | Kind::Element);
        if follows && is_retypable && scalars.contains(&literal.concrete()) {
            return literal;
        }
        let mut concrete = literal.concrete();
        for (_, &arg) in params
            .iter()
            .zip(args)
            .filter(|(param, _)| param.1.kind == Kind::Generic)
        {
            let own = self.concrete(arg).ty.element().unwrap_or(concrete);
            let is_natural = self.as_integer(arg).is_some_and(|value| value >= 0);
            concrete = concrete.common(if is_natural && !follows {
                own.to_unsigned()
            } else {
                own
            });
        }
        let same_kind = |scalar: &&Scalar| scalar.is_float() == concrete.is_float();
        let same_sign = |scalar: &&Scalar| scalar.is_unsigned() == concrete.is_unsigned();
        let nearest = scalars.iter().filter(same_kind).find(same_sign);
        match scalars.contains(&concrete) {
            true => concrete,
            false => *nearest.unwrap_or(&scalars[0]),
        }
    }

    fn pattern_type(
        &mut self,
        pattern: Pattern,
        generic: Ty,
        receiver: Option<Receiver>,
        call: BuiltinCall,
        arg: Option<Value>,
    ) -> Ty {
        let own = arg.map_or(Ty::VOID, |arg| arg.ty);
        let (scalar, shape) = generic.numeric().unwrap_or((Scalar::Float, Shape::Scalar));
        let contained = receiver.map_or(Ty::VOID, |receiver| receiver.element);
        let ty = match (pattern.kind, shape) {
            (Kind::Fixed(ty), _) => ty,
            (Kind::Transposed, Shape::Matrix(rows, columns)) => {
                Ty::new(scalar, Shape::Matrix(columns, rows))
            }
            (Kind::Generic | Kind::Transposed, _) => return generic,
            (Kind::Shaped(scalar), _) => generic.with_element(scalar),
            (Kind::Element, _) => return Ty::scalar(scalar),
            (Kind::Own | Kind::Rest | Kind::Record | Kind::Target, _) => return own,
            (Kind::Ray, _) => self.ray_type(),
            (Kind::Scene, _) => self.plain_object(Family::Scene),
            (Kind::Sampler(Some(comparison)), _) => {
                self.plain_object(Family::Sampler { comparison })
            }
            (Kind::Sampler(None), _) => match self.family(own) {
                Some(Family::Sampler { .. }) => own,
                _ => self.plain_object(Family::Sampler { comparison: false }),
            },
            (Kind::Chosen, _) => match (call.template_args, own.element()) {
                (Some(&[TemplateArg::Type(ty), ..]), _) => return ty,
                (_, Some(Scalar::LitInt)) => own.with_element(Scalar::UInt),
                (_, Some(Scalar::LitFloat)) => own.with_element(Scalar::Float),
                _ => return arg.map_or(Ty::UINT, |arg| arg.ty),
            },
            (Kind::Contained, _) => return contained,
            (Kind::Gathered, _) => return Ty::lanes(contained.element().unwrap_or(scalar), 4),
            (Kind::Spatial, _) => receiver
                .and_then(|receiver| receiver.spatial(pattern.slot))
                .unwrap_or(own),
        };
        match ty.element() {
            Some(Scalar::Float16) if !self.options.native_16bit => ty.with_element(Scalar::Half),
            _ => ty,
        }
    }

    /// What the argument lacks to be passed as `ty`.
    fn unmet(&self, pattern: Pattern, arg: Value, ty: Ty) -> Option<Need> {
        if pattern.kind == Kind::Record && self.as_record(arg.ty).is_none() {
            return Some(Need::Text("a struct"));
        }
        // Unlike a declared function, an intrinsic doesn't cut a vector down to a scalar.
        let takes_scalar = matches!(pattern.kind, Kind::Fixed(_) | Kind::Element)
            && ty.shape() == Some(Shape::Scalar);
        let fits = match pattern.mode {
            Mode::In if takes_scalar && arg.ty.shape().is_some_and(|shape| shape.count() > 1) => {
                false
            }
            Mode::In => self.converts(arg.ty, ty),
            Mode::Out | Mode::InOut => self.converts(ty, arg.ty),
        };
        (!fits).then_some(Need::Type(ty))
    }

    #[cold]
    pub(super) fn report_mismatch(
        &mut self,
        mismatch: Mismatch,
        rows: &[Row],
        receiver: Option<Receiver>,
        call: BuiltinCall,
    ) -> Reported {
        let name = &self.names[call.ident.name];
        let mut error = match mismatch {
            Mismatch::Count => {
                let count = call.args.len();
                let plural = if count == 1 { "" } else { "s" };
                Diagnostic::error(
                    call.ident.span,
                    format!("`{name}` can't take {count} argument{plural}"),
                )
            }
            Mismatch::Argument(index, param, need) => {
                let need = match need {
                    Need::Type(ty) => format!("`{}`", self.show(ty)),
                    Need::Lanes(lanes) => format!("a vector of {lanes} components"),
                    Need::Text(text) => text.into(),
                };
                let arg = call.args[index];
                let message = format!(
                    "`{name}` needs {need} for `{param}`, not `{}`",
                    self.show(arg.ty)
                );
                Diagnostic::error(self.span(arg), message)
            }
        };
        for row in rows
            .iter()
            .filter(|row| receiver.is_none_or(|receiver| receiver.offers(row)))
        {
            let params: Vec<String> = row.params_on(receiver).map(show_param).collect();
            error = error.with_help(format!("it is called as `{name}({})`", params.join(", ")));
        }
        self.report(error)
    }
}

fn show_param(&(name, pattern): Param) -> String {
    let text = match pattern.mode {
        _ if pattern.kind == Kind::Rest => format!("{name}..."),
        Mode::In => name.into(),
        Mode::Out => format!("out {name}"),
        Mode::InOut => format!("inout {name}"),
    };
    if pattern.is_optional {
        format!("[{text}]")
    } else {
        text
    }
}
