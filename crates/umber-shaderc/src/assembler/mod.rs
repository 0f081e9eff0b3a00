//! SPIR-V's assembly language to words. It follows the grammar, and validates nothing.

mod literals;
mod names;

use std::collections::HashMap;

use rspirv::grammar::{
    INSTRUCTION_TABLE, Instruction, LogicalOperand, OperandKind, OperandQuantifier,
};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use self::literals::Number;

type Assembled<T = ()> = Result<T, String>;

const WORD: Number = Number::Integer(32);

#[derive(Clone, Copy)]
struct Token<'a> {
    /// A string keeps its quotes.
    text: &'a str,
    offset: usize,
}

fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (
        Vec::new(),
        source.trim_start_matches('\u{feff}').trim_start(),
    );
    while !rest.is_empty() {
        let (mut is_quoted, mut is_escaped) = (false, false);
        let ends_token = |letter: char| {
            is_quoted ^= letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            !is_quoted && (letter.is_whitespace() || letter == ';')
        };
        let is_comment = rest.starts_with(';');
        let end = if is_comment {
            rest.find('\n')
        } else {
            rest.find(ends_token)
        };
        let (text, later) = rest.split_at(end.unwrap_or(rest.len()));
        let offset = source.len() - rest.len();
        tokens.extend((!is_comment).then_some(Token { text, offset }));
        rest = later.trim_start();
    }
    tokens
}

struct Assembler<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    grammar: HashMap<&'static str, &'static Instruction<'static>>,
    words: Vec<u32>,
    ids: HashMap<&'a str, u32>,
    /// The numbers that each type, and each value of such a type, stands for.
    numbers: HashMap<u32, Number>,
    imports: HashMap<u32, String>,
}

/// The module has version 1.`minor`.
pub fn assemble(source: &str, minor: u32) -> Assembled<Vec<u32>> {
    let mut assembler = Assembler {
        tokens: &tokens(source),
        at: 0,
        grammar: INSTRUCTION_TABLE.iter().map(|it| (it.opname, it)).collect(),
        words: vec![MAGIC_NUMBER, 1 << 16 | minor << 8, 0, 0, 0],
        ids: HashMap::new(),
        numbers: HashMap::new(),
        imports: HashMap::new(),
    };
    while assembler.at < assembler.tokens.len() {
        assembler.instruction().map_err(|message| {
            let offset = assembler.tokens[assembler.at.max(1) - 1].offset;
            format!(
                "line {}: {message}",
                source[..offset].matches('\n').count() + 1
            )
        })?;
    }
    assembler.words[3] = assembler.ids.len() as u32 + 1;
    Ok(assembler.words)
}

impl<'a> Assembler<'a> {
    fn ahead(&self, count: usize) -> &'a str {
        self.tokens.get(self.at + count).map_or("", |it| it.text)
    }

    fn next(&mut self) -> &'a str {
        let text = self.ahead(0);
        self.at += usize::from(!text.is_empty());
        text
    }

    fn has_operand(&self) -> bool {
        let name = self.ahead(0).strip_prefix("Op");
        let is_opcode =
            name.is_some_and(|it| it.starts_with(|letter: char| letter.is_ascii_uppercase()));
        !is_opcode && !self.ahead(0).is_empty() && self.ahead(1) != "="
    }

    fn id(&mut self, text: &'a str) -> Assembled<u32> {
        if !text.starts_with('%') {
            return Err(format!("expected an id, found `{text}`"));
        }
        let new = self.ids.len() as u32 + 1;
        Ok(*self.ids.entry(text).or_insert(new))
    }

    fn instruction(&mut self) -> Assembled {
        let mut result = None;
        if self.ahead(1) == "=" {
            let name = self.next();
            result = Some(self.id(name)?);
            self.next();
        }
        let name = self.next();
        let grammar = name.strip_prefix("Op").and_then(|it| self.grammar.get(it));
        let grammar = *grammar.ok_or_else(|| format!("there is no instruction `{name}`"))?;
        if result.is_some()
            != grammar
                .operands
                .iter()
                .any(|it| it.kind == OperandKind::IdResult)
        {
            let has = if result.is_some() {
                "has no"
            } else {
                "needs a"
            };
            return Err(format!("`{name}` {has} result"));
        }
        let start = self.words.len();
        self.words.push(grammar.opcode as u32);
        self.operands(grammar.operands, start, result.unwrap_or(0))?;
        let length = u16::try_from(self.words.len() - start);
        self.words[start] |= u32::from(length.map_err(|_| "this instruction is too long")?) << 16;
        let number = match (grammar.opcode, &self.words[start + 1..]) {
            (Op::TypeInt, &[_, bits, ..]) => Some(Number::Integer(bits)),
            (Op::TypeFloat, &[_, bits]) => Some(Number::Float(bits)),
            (_, [ty, _, ..]) => self.numbers.get(ty).copied(),
            _ => None,
        };
        self.numbers.extend(result.zip(number));
        Ok(())
    }

    /// `start` is where the instruction is among the words.
    fn operands(&mut self, operands: &[LogicalOperand], start: usize, result: u32) -> Assembled {
        for operand in operands {
            if operand.kind == OperandKind::IdResult {
                self.words.push(result);
                continue;
            }
            if operand.quantifier == OperandQuantifier::One && !self.has_operand() {
                return Err(format!("an operand is missing: {:?}", operand.kind));
            }
            while self.has_operand() {
                self.operand(operand.kind, start)?;
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind, start: usize) -> Assembled {
        use OperandKind::*;
        let text = self.next();
        // A constant's type, or a switch's selector.
        let first = self
            .words
            .get(start + 1)
            .and_then(|it| self.numbers.get(it))
            .copied();
        match kind {
            IdResultType
            | IdRef
            | IdScope
            | IdMemorySemantics
            | PairIdRefLiteralInteger
            | PairIdRefIdRef => {
                let id = self.id(text)?;
                self.words.push(id);
            }
            LiteralString => {
                let string = literals::string(text, &mut self.words)?;
                if self.words[start] == Op::ExtInstImport as u32 {
                    self.imports.insert(self.words[start + 1], string);
                }
            }
            LiteralInteger => WORD.read(text, &mut self.words)?,
            LiteralFloat => Number::Float(32).read(text, &mut self.words)?,
            LiteralContextDependentNumber | PairLiteralIntegerIdRef => first
                .ok_or("this number has no plain integer or float for its type")?
                .read(text, &mut self.words)?,
            LiteralExtInstInteger => return self.extended(text, start),
            LiteralSpecConstantOpInteger => {
                let grammar = self.grammar.get(text);
                let grammar =
                    grammar.filter(|it| it.operands.len() > 2 && it.opcode != Op::SpecConstantOp);
                let grammar = *grammar.ok_or_else(|| format!("`{text}` can't be specialized"))?;
                self.words.push(grammar.opcode as u32);
                return self.operands(&grammar.operands[2..], start, 0);
            }
            _ => {
                let named = names::value_of(kind, text);
                let (value, parameters) =
                    named.ok_or_else(|| format!("there is no {kind:?} `{text}`"))?;
                self.words.push(value);
                return self.operands(&parameters, start, 0);
            }
        }
        match kind {
            PairLiteralIntegerIdRef | PairIdRefIdRef => self.operand(IdRef, start),
            PairIdRefLiteralInteger => self.operand(LiteralInteger, start),
            _ => Ok(()),
        }
    }

    /// An instruction of an imported set, by name or number, and all its operands.
    fn extended(&mut self, name: &str, start: usize) -> Assembled {
        let set = self.imports.get(&self.words[self.words.len() - 1]);
        let table = set.and_then(|set| rspirv::grammar::ext_inst_table(set));
        match table.and_then(|table| table.iter().find(|it| it.opname == name)) {
            Some(known) => self.words.push(known.opcode.into()),
            None => WORD.read(name, &mut self.words)?,
        }
        while self.has_operand() {
            let is_id = self.ahead(0).starts_with('%');
            self.operand(
                if is_id {
                    OperandKind::IdRef
                } else {
                    OperandKind::LiteralInteger
                },
                start,
            )?;
        }
        Ok(())
    }
}
