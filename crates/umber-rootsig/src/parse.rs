//! From text to a root signature. The first fault ends it.

use umber_base::closest;

use crate::lexer::{Token, token};
use crate::words::{self, Choices, Setting, Values};
use crate::{
    Class, Error, Parameter, ParameterKind, Range, Register, RootSignature, Scope, StaticSampler,
    Version, rules,
};

type Parsed<T> = Result<T, Error>;

/// The clauses of descriptors, in the order of [`Class::ALL`].
const DESCRIPTORS: [&str; 4] = ["SRV", "UAV", "CBV", "Sampler"];

struct Parser<'t> {
    text: &'t str,
    next: Token<'t>,
    version: Version,
    /// Where each clause that has registers starts, but for static samplers.
    parameter_places: Vec<usize>,
    sampler_places: Vec<usize>,
}

impl RootSignature {
    pub fn parse(text: &str, version: Version, scope: Scope) -> Result<Self, Error> {
        let mut parser = Parser {
            text,
            next: token(text, 0),
            version,
            parameter_places: Vec::new(),
            sampler_places: Vec::new(),
        };
        let signature = parser.signature(scope)?;
        let places = [parser.parameter_places, parser.sampler_places].concat();
        rules::check(&signature).map_err(|fault| Error {
            at: places[fault.at],
            other: fault.other.map(|other| places[other]),
            ..fault
        })?;
        Ok(signature)
    }
}

/// `found` is none of `names`, which `what` sums up.
fn none_of<'n>(found: Token, what: &str, names: impl Iterator<Item = &'n str>) -> Error {
    let mut message = format!("expected {what}, not {}", found.describe());
    if let Some(meant) = closest(found.text, names) {
        message += &format!(": did you mean `{meant}`?");
    }
    Error::new(found.at, message)
}

/// "`a`, `b` or `c`".
fn either(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("`{}` or `{last}`", others.join("`, `")),
        _ => format!("`{}`", names.concat()),
    }
}

fn names(choices: Choices) -> impl Iterator<Item = &'static str> {
    choices.iter().map(|&(name, _)| name)
}

/// The letter and the digits of a word such as `t3`.
fn split_register(word: &str) -> Option<(Class, &str)> {
    let mut classes = Class::ALL.into_iter();
    let (class, digits) = classes.find_map(|it| Some((it, word.strip_prefix(it.letter())?)))?;
    (digits.starts_with(|it: char| it.is_ascii_digit())).then_some((class, digits))
}

fn float(word: &str) -> Option<f32> {
    let digits = word.strip_suffix(['f', 'F']).unwrap_or(word);
    let number = match word.parse::<i64>() {
        // An integer has no negative zero.
        Ok(integer) => integer as f64,
        Err(_) => digits.parse().ok()?,
    };
    // `FLT_MAX` as C's headers spell it is a little below the largest float.
    (number.abs() <= f32::MAX.into()).then_some(number as f32)
}

impl<'t> Parser<'t> {
    fn advance(&mut self) -> Token<'t> {
        let taken = self.next;
        self.next = token(self.text, taken.at + taken.text.len());
        taken
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.next.is(word);
        if found {
            self.advance();
        }
        found
    }

    /// Takes one of these, and gives its position among them.
    fn expect(&mut self, words: &[&str]) -> Parsed<usize> {
        let found = self.advance();
        let position = words.iter().position(|word| found.is(word));
        position.ok_or_else(|| none_of(found, &either(words), words.iter().copied()))
    }

    /// `(item, item, ...)`.
    fn list(&mut self, item: &mut dyn FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(&["("])?;
        loop {
            item(self)?;
            if self.expect(&[",", ")"])? == 1 {
                return Ok(());
            }
        }
    }

    fn signature(&mut self, scope: Scope) -> Parsed<RootSignature> {
        const CLAUSES: [&str; 7] = [
            "SRV",
            "UAV",
            "CBV",
            "RootConstants",
            "DescriptorTable",
            "StaticSampler",
            "RootFlags",
        ];
        let mut signature = RootSignature {
            version: self.version,
            ..RootSignature::default()
        };
        let mut flags_place = None;
        while !self.next.is("") {
            let (start, clause) = (self.next, self.expect(&CLAUSES)?);
            match CLAUSES[clause] {
                "RootFlags" => {
                    once(&mut flags_place, start, "`RootFlags`")?;
                    signature.flags = self.root_flags(scope)?;
                }
                "StaticSampler" => signature.samplers.push(self.static_sampler(start)?),
                "DescriptorTable" => signature.parameters.push(self.table()?),
                "RootConstants" => signature.parameters.push(self.constants(start)?),
                _ => (signature.parameters).push(self.descriptor(start, Class::ALL[clause])?),
            }
            if !self.next.is("") {
                self.expect(&[","])?;
            }
        }
        if scope == Scope::Local {
            signature.flags |= words::LOCAL;
        }
        Ok(signature)
    }

    fn root_flags(&mut self, scope: Scope) -> Parsed<u32> {
        self.expect(&["("])?;
        let at = self.next.at;
        let flags = self.flags(words::ROOT_FLAGS, "a root signature's flag")?;
        if scope == Scope::Global && flags & words::LOCAL != 0 {
            let message = "this root signature is global, so it can't be a `LOCAL_ROOT_SIGNATURE`";
            return Err(Error::new(at, message));
        }
        self.expect(&[")"])?;
        Ok(flags)
    }

    fn constants(&mut self, start: Token) -> Parsed<Parameter> {
        let settings = [words::WORDS, words::VISIBILITY];
        let mut values = [0; 2];
        let register = self.clause(start, Class::Cbv, &settings, &mut values)?;
        self.parameter_places.push(start.at);
        let [count, visibility] = values;
        let kind = ParameterKind::Constants(register, count);
        Ok(Parameter { visibility, kind })
    }

    fn descriptor(&mut self, start: Token, class: Class) -> Parsed<Parameter> {
        let settings = [words::DESCRIPTOR_FLAGS, words::VISIBILITY];
        let mut values = [0; 2];
        let register = self.clause(start, class, &settings, &mut values)?;
        self.parameter_places.push(start.at);
        let [flags, visibility] = values;
        let kind = ParameterKind::Descriptor(register, flags);
        Ok(Parameter { visibility, kind })
    }

    fn table(&mut self) -> Parsed<Parameter> {
        let (mut ranges, mut visibility, mut visibility_place) = (Vec::new(), 0, None);
        let items = [&DESCRIPTORS[..], &[words::VISIBILITY.name]].concat();
        self.list(&mut |parser| {
            let start = parser.next;
            match Class::ALL.get(parser.expect(&items)?) {
                Some(&class) => ranges.push(parser.range(start, class)?),
                None => {
                    once(&mut visibility_place, start, "`visibility`")?;
                    visibility = parser.value(words::VISIBILITY)?;
                }
            }
            Ok(())
        })?;
        let kind = ParameterKind::Table(ranges);
        Ok(Parameter { visibility, kind })
    }

    fn range(&mut self, start: Token, class: Class) -> Parsed<Range> {
        let settings = [words::COUNT, words::RANGE_FLAGS, words::OFFSET];
        let mut values = [0; 3];
        let first = self.clause(start, class, &settings, &mut values)?;
        self.parameter_places.push(start.at);
        let [count, flags, offset] = values;
        Ok(Range {
            first,
            count,
            flags,
            offset,
        })
    }

    fn static_sampler(&mut self, start: Token) -> Parsed<StaticSampler> {
        let settings = [&words::SAMPLER_STATE[..], &[words::VISIBILITY]].concat();
        let mut values = [0; 11];
        let register = self.clause(start, Class::Sampler, &settings, &mut values)?;
        self.sampler_places.push(start.at);
        let [state @ .., visibility] = values;
        Ok(StaticSampler {
            state,
            register,
            visibility,
        })
    }

    /// A register, its space and `settings`, in any order between parentheses.
    fn clause(
        &mut self,
        start: Token,
        class: Class,
        settings: &[Setting],
        values: &mut [u32],
    ) -> Parsed<Register> {
        let all = [settings, &[words::SPACE]].concat();
        let mut given = vec![(None, 0); all.len()];
        let (mut register_place, mut number) = (None, 0);
        self.list(&mut |parser| {
            let word = parser.advance();
            if let Some(index) = all.iter().position(|it| word.is(it.name)) {
                let setting = all[index];
                once(&mut given[index].0, word, &format!("`{}`", setting.name))?;
                if setting.name == "flags" && parser.version == Version::V1_0 {
                    return Err(Error::new(word.at, "`flags` need root signature 1.1"));
                }
                given[index].1 = parser.value(setting)?;
            } else {
                number = register(word, class, &all)?;
                once(&mut register_place, word, "the register")?;
            }
            Ok(())
        })?;
        let lacks = |what| Error::new(start.at, format!("`{}` needs {what}", start.text));
        if register_place.is_none() {
            return Err(lacks(format!("a register, such as `{}0`", class.letter())));
        }
        for ((value, setting), &(place, written)) in values.iter_mut().zip(settings).zip(&given) {
            let known = place.and(Some(written)).or(setting.default);
            *value = known.ok_or_else(|| lacks(format!("`{}`", setting.name)))?;
        }
        Ok(Register {
            class,
            number,
            space: given[settings.len()].1,
        })
    }

    /// `= value`.
    fn value(&mut self, setting: Setting) -> Parsed<u32> {
        self.expect(&["="])?;
        let what = format!("a value for `{}`", setting.name);
        let word = match setting.values {
            Values::Flags(choices) => return self.flags(choices, &what),
            _ => self.advance(),
        };
        match setting.values {
            Values::Number(choices) => (word.text.parse().ok())
                .or(words::find(choices, word.text))
                .ok_or_else(|| none_of(word, "a decimal number of 32 bits", names(choices))),
            Values::Float => (float(word.text).map(f32::to_bits))
                .ok_or_else(|| none_of(word, "a finite number", names(&[]))),
            Values::OneOf(choices) | Values::Flags(choices) => {
                words::find(choices, word.text).ok_or_else(|| none_of(word, &what, names(choices)))
            }
            Values::Filter => words::filter(word.text).ok_or_else(|| {
                let with =
                    |prefix| names(words::INTERPOLATIONS).map(move |it| [prefix, it].concat());
                let all: Vec<_> = names(words::REDUCTIONS).flat_map(with).collect();
                none_of(word, &what, all.iter().map(String::as_str))
            }),
        }
    }

    fn flags(&mut self, choices: Choices, what: &str) -> Parsed<u32> {
        if self.next.text.parse() == Ok(0_u32) {
            self.advance();
            return Ok(0);
        }
        let mut flags = 0;
        loop {
            let word = self.advance();
            let flag = words::find(choices, word.text);
            flags |= flag.ok_or_else(|| none_of(word, what, names(choices)))?;
            if !self.eat("|") {
                return Ok(flags);
            }
        }
    }
}

/// The number of a register of that class. A word that is none may have been meant for a setting.
fn register(word: Token, class: Class, settings: &[Setting]) -> Parsed<u32> {
    let letter = class.letter();
    let problem = match split_register(word.text) {
        Some((own, _)) if own != class => format!("this needs a `{letter}` register"),
        Some((_, digits)) => match digits.parse() {
            Ok(number) => return Ok(number),
            Err(_) => "a register's number has 32 bits".into(),
        },
        None => {
            let names: Vec<_> = settings.iter().map(|it| it.name).collect();
            let what = format!("a `{letter}` register, {}", either(&names));
            return Err(none_of(word, &what, names.into_iter()));
        }
    };
    let message = format!("{problem}, so it can't be {}", word.describe());
    Err(Error::new(word.at, message))
}

/// Notes the place of something that may be given once.
fn once(place: &mut Option<usize>, word: Token, what: &str) -> Parsed<()> {
    match place.replace(word.at) {
        None => Ok(()),
        other => Err(Error {
            other,
            ..Error::new(word.at, format!("{what} is given twice"))
        }),
    }
}
