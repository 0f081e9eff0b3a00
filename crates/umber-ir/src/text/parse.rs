//! Reads a module, line by line. It builds just what the text says, and leaves checks to the verifier.

use rustc_hash::FxHashMap;
use umber_base::{Names, Span};
use umber_types::{
    Builtin, Bundle, EntryPoint, FunctionId, Global, GlobalFlags, GlobalId, Hint, Op, OpFlags,
    PayloadKind, Resource, Role, Stage, TypeId, Types, Varying,
};

use super::parse_types::{Parsed, Reader};
use crate::{Function, Inst, InstId, Module, Value};

/// The module, or what is wrong and on which line. An instruction's span is its line's number.
pub fn parse(text: &str, types: &mut Types, names: &mut Names) -> Result<Module, String> {
    let mut parser = Parser {
        reader: Reader {
            types,
            names,
            rest: "",
            structs: FxHashMap::default(),
        },
        scope: Scope::default(),
        module: Module::default(),
        body: None,
        span: Span::NONE,
    };
    for line in text.lines() {
        parser.reader.rest = line;
        parser.declare();
    }
    for (number, line) in (1..).zip(text.lines()) {
        (parser.reader.rest, parser.span) = (line, Span(number));
        let parsed = parser.line().and_then(|()| parser.reader.expect(""));
        parsed.map_err(|message| format!("line {number}: {message}"))?;
    }
    match parser.body {
        Some(_) => Err("the last function has no end".into()),
        None => Ok(parser.module),
    }
}

#[derive(Default)]
struct Scope<'a> {
    globals: FxHashMap<&'a str, GlobalId>,
    functions: FxHashMap<&'a str, FunctionId>,
    /// Results and labels, each with its sigil.
    insts: FxHashMap<&'a str, InstId>,
}

fn look_up<T: Copy>(table: &FxHashMap<&str, T>, reader: &mut Reader) -> Parsed<T> {
    let word = reader.token();
    let found = table.get(word).copied();
    found.ok_or(format!("`{word}` is not defined"))
}

impl Scope<'_> {
    fn value(&self, reader: &mut Reader) -> Parsed<Value> {
        if reader.peek().starts_with('%') {
            look_up(&self.insts, reader).map(Value::from)
        } else {
            reader.constant().map(Value::from)
        }
    }
}

/// The function that is being read.
struct Body {
    id: FunctionId,
    function: Function,
    /// The first and the latest marker of each open construct.
    open: Vec<(InstId, InstId)>,
}

struct Parser<'a> {
    reader: Reader<'a>,
    scope: Scope<'a>,
    module: Module,
    body: Option<Body>,
    span: Span,
}

/// A result's name and its type.
type Definition<'a> = (&'a str, TypeId);

fn definition<'a>(reader: &mut Reader<'a>) -> Parsed<Definition<'a>> {
    let name = reader.token();
    reader.expect(":")?;
    Ok((name, reader.ty()?))
}

impl<'a> Parser<'a> {
    /// Lets a line refer to what a later one defines.
    fn declare(&mut self) {
        let (keyword, word) = (self.reader.token(), self.reader.peek());
        match keyword {
            "struct" => {
                let name = self.reader.name();
                let ty = self.reader.types.declare_struct(name, Vec::new());
                self.reader.structs.insert(word, ty);
            }
            "global" => {
                let id = GlobalId(self.scope.globals.len() as u32);
                self.scope.globals.insert(word, id);
            }
            "function" => {
                let id = self.module.functions.push(Function::default());
                self.scope.functions.insert(word, id);
            }
            _ => {}
        }
    }

    fn line(&mut self) -> Parsed<()> {
        if self.reader.peek().is_empty() {
            return Ok(());
        }
        if let Some(body) = self.body.take() {
            return self.code(body);
        }
        match self.reader.token() {
            "struct" => {
                let ty = self.reader.ty()?;
                self.reader.expect("{")?;
                let members = self.reader.list(Reader::member)?;
                self.reader.types.define_struct(ty, members);
                self.reader.expect("}")
            }
            "global" => self.global(),
            "entry" => self.entry(),
            "export" => {
                let function = look_up(&self.scope.functions, &mut self.reader)?;
                self.module.interface.exports.push(function);
                Ok(())
            }
            "function" => self.function(),
            word => Err(format!("`{word}` starts no declaration")),
        }
    }

    fn globals(&mut self) -> Parsed<Vec<GlobalId>> {
        let globals = &self.scope.globals;
        self.reader.list(|reader| look_up(globals, reader))
    }

    fn global(&mut self) -> Parsed<()> {
        let (name, ty) = definition(&mut self.reader)?;
        let name = self.reader.names.intern(name.trim_start_matches('@'));
        self.reader.expect("=")?;
        let mut global = Global::new(name, self.span, ty, self.role()?);
        while self.reader.eat("!") {
            global.flags |= GlobalFlags::from_name(self.reader.token()).ok_or("no such flag")?;
        }
        self.module.interface.globals.push(global);
        Ok(())
    }

    fn role(&mut self) -> Parsed<Role> {
        use PayloadKind::*;
        let reader = &mut self.reader;
        Ok(match reader.token() {
            "private" if ["", "!"].contains(&reader.peek()) => Role::Private(None),
            "private" => Role::Private(Some(reader.constant()?)),
            "workgroup" => Role::Workgroup,
            "resource" => Role::Resource(Resource {
                set: reader.attribute("set")?,
                binding: reader.attribute("binding")?,
                ..Resource::default()
            }),
            "input" => Role::Input(self.varying()?),
            "output" => Role::Output(self.varying()?),
            "bundle" => Role::Bundle(Bundle {
                output: reader.token() == "output",
                leaves: self.globals()?,
            }),
            "payload" => Role::Payload(reader.case(&[
                Ray,
                IncomingRay,
                HitAttributes,
                Callable,
                IncomingCallable,
                Task,
            ])?),
            word => return Err(format!("`{word}` is no role")),
        })
    }

    fn varying(&mut self) -> Parsed<Varying> {
        let (reader, mut varying) = (&mut self.reader, Varying::default());
        if reader.eat("builtin") {
            varying.builtin = Some(match reader.eat("Raw") {
                true => Builtin::Raw(reader.parenthesized(Reader::number)?),
                false => reader.case(Builtin::NAMED)?,
            });
        }
        varying.location = reader.attribute("location")?;
        Ok(varying)
    }

    fn entry(&mut self) -> Parsed<()> {
        let reader = &mut self.reader;
        let name = reader.names.intern(reader.peek());
        let function = look_up(&self.scope.functions, reader)?;
        let mut entry = EntryPoint::new(name, self.span, reader.case(&Stage::ALL)?, function);
        if reader.eat("patch") {
            entry.patch_function = Some(look_up(&self.scope.functions, reader)?);
        }
        if reader.eat("threads") {
            let counts = reader.list(Reader::constant)?.try_into();
            entry.threads = Some(counts.map_err(|_| "expected three counts")?);
        }
        if reader.eat("signature") {
            entry.signature = self.globals()?;
        }
        self.module.interface.entry_points.push(entry);
        Ok(())
    }

    fn function(&mut self) -> Parsed<()> {
        let reader = &mut self.reader;
        let mut function = Function {
            name: reader.names.intern(reader.peek()),
            span: self.span,
            ..Function::default()
        };
        let id = look_up(&self.scope.functions, reader)?;
        let parameters = reader.parenthesized(|reader| reader.list(definition))?;
        if reader.eat("->") {
            function.result = reader.ty()?;
        }
        self.scope.insts.clear();
        self.parameters(&mut function, &parameters);
        let open = Vec::new();
        self.body = Some(Body { id, function, open });
        self.reader.expect("{")
    }

    fn push(&self, function: &mut Function, op: Op, immediate: u32, operands: &[Value]) -> InstId {
        function.insts.push(Inst {
            op,
            flags: OpFlags::empty(),
            hint: Hint::None,
            ty: TypeId::VOID,
            immediate,
            operands: function.operands.push(operands),
            span: self.span,
        })
    }

    fn parameters(&mut self, function: &mut Function, parameters: &[Definition<'a>]) {
        for (position, &(name, ty)) in (0..).zip(parameters) {
            let id = self.push(function, Op::Parameter, position, &[]);
            function.insts[id].ty = ty;
            self.scope.insts.insert(name, id);
        }
    }

    fn values(&mut self) -> Parsed<Vec<Value>> {
        self.reader.list(|reader| self.scope.value(reader))
    }

    fn code(&mut self, mut body: Body) -> Parsed<()> {
        let closes = self.reader.eat("}");
        if closes && body.open.is_empty() {
            self.module.functions[body.id] = body.function;
            return Ok(());
        } else if self.reader.eat("else") {
            self.marker(&mut body, Op::Else, &[])?;
            self.reader.expect(if closes { "{" } else { ":" })?;
        } else if closes {
            self.marker(&mut body, Op::End, &[])?;
            body.open.pop();
            self.reader.eat("->");
            let results = self.reader.list(definition)?;
            self.parameters(&mut body.function, &results);
        } else if self.reader.eat("case") {
            let labels = self.values()?;
            self.marker(&mut body, Op::Case, &labels)?;
            self.reader.expect(":")?;
        } else {
            self.instruction(&mut body)?;
        }
        self.body = Some(body);
        Ok(())
    }

    fn marker(&mut self, body: &mut Body, op: Op, operands: &[Value]) -> Parsed<()> {
        let (first, latest) = body.open.last_mut().ok_or("no construct is open")?;
        let id = self.push(&mut body.function, op, first.0, operands);
        body.function.insts[std::mem::replace(latest, id)].immediate = id.0;
        Ok(())
    }

    /// The name and the type before an instruction, or the label before a construct.
    fn head(&mut self) -> Parsed<Definition<'a>> {
        let reader = &mut self.reader;
        match reader.peek().chars().next() {
            Some('%') => definition(reader).and_then(|it| reader.expect("=").map(|()| it)),
            Some('$') => {
                let label = reader.token();
                reader.expect(":").map(|()| (label, TypeId::VOID))
            }
            _ => Ok(("", TypeId::VOID)),
        }
    }

    fn immediate(&mut self, op: Op, body: &Body) -> Parsed<u32> {
        let reader = &mut self.reader;
        Ok(match op {
            Op::Global => look_up(&self.scope.globals, reader)?.0,
            Op::Call => {
                reader.expect("<")?;
                let callee = look_up(&self.scope.functions, reader)?;
                reader.expect(">").map(|()| callee.0)?
            }
            Op::Exit if reader.peek().starts_with('$') => look_up(&self.scope.insts, reader)?.0,
            Op::Exit | Op::Repeat => body.open.last().ok_or("no construct is open")?.0.0,
            _ => reader.immediate(op)?,
        })
    }

    fn instruction(&mut self, body: &mut Body) -> Parsed<()> {
        let ((name, ty), op) = (self.head()?, self.reader.op()?);
        let (immediate, mut parameters) = (self.immediate(op, body)?, Vec::new());
        let operands = self.reader.list(|reader| {
            if op == Op::Loop {
                parameters.push(definition(reader)?);
                reader.expect("=")?;
            }
            self.scope.value(reader)
        })?;
        let id = self.push(&mut body.function, op, immediate, &operands);
        self.scope.insts.insert(name, id);
        let inst = &mut body.function.insts[id];
        inst.ty = ty;
        while self.reader.eat("!") {
            match OpFlags::from_name(self.reader.peek()) {
                Some(flag) => (inst.flags, _) = (inst.flags | flag, self.reader.token()),
                None => inst.hint = self.reader.case(&[Hint::Expand, Hint::Keep])?,
            }
        }
        if matches!(op, Op::If | Op::Switch | Op::Loop | Op::Scope) {
            body.open.push((id, id));
            self.parameters(&mut body.function, &parameters);
            self.reader.expect("{")?;
        }
        Ok(())
    }
}
