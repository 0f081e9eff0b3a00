//! The small languages of `umber run`'s options: keys, contents, numbers and sizes.

use std::fmt;
use std::path::PathBuf;

use umber_types::{Op, Scalar};
use umber_vm::{Address, Filter, Sampler};

/// The most bytes that `zeros` makes.
pub const MOST_BYTES: u64 = 1 << 31;

const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
};

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Name(String),
    Binding { set: u32, binding: u32 },
    Push,
}

/// What an option calls a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub target: Target,
    pub index: Option<u32>,
    pub is_counter: bool,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.target {
            Target::Name(name) => write!(f, "{name}")?,
            Target::Binding { set, binding } => write!(f, "{set}.{binding}")?,
            Target::Push => write!(f, "push")?,
        }
        if let Some(index) = self.index {
            write!(f, "[{index}]")?;
        }
        f.write_str(if self.is_counter { ".counter" } else { "" })
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Bytes(Vec<u8>),
    /// As many as the size calls for.
    Zeros,
    File(PathBuf),
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// The size is an image's, or the count of zero bytes; it is empty if none was given.
    Data(Vec<u32>, Source),
    Sampler(Sampler),
}

fn key(text: &str) -> Result<Key, String> {
    let (rest, is_counter) = text
        .strip_suffix(".counter")
        .map_or((text, false), |rest| (rest, true));
    let (rest, index) = match rest
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['))
    {
        Some((rest, index)) => (rest, Some(whole_number(index)?)),
        None => (rest, None),
    };
    let target = match rest.split_once('.') {
        _ if rest == "push" => Target::Push,
        _ if rest.starts_with(|first: char| !first.is_ascii_digit()) => Target::Name(rest.into()),
        Some((set, binding)) => Target::Binding {
            set: whole_number(set)?,
            binding: whole_number(binding)?,
        },
        None => return Err("a key is a name, SET.BINDING or `push`".into()),
    };
    Ok(Key {
        target,
        index,
        is_counter,
    })
}

fn whole_number(text: &str) -> Result<u32, String> {
    text.trim()
        .parse()
        .map_err(|_| format!("`{text}` is no whole number below 2^32"))
}

/// One to three numbers from 1 up.
fn extents(text: &str, separator: char) -> Result<Vec<u32>, String> {
    let numbers: Vec<u32> = text
        .split(separator)
        .map(whole_number)
        .collect::<Result<_, _>>()?;
    match numbers.len() <= 3 && !numbers.contains(&0) {
        true => Ok(numbers),
        false => Err(format!(
            "`{text}` should be one to three numbers, each at least 1"
        )),
    }
}

pub fn groups(text: &str) -> Result<[u32; 3], String> {
    let counts = extents(text, ',')?;
    match counts
        .iter()
        .try_fold(1u32, |all, &count| all.checked_mul(count))
    {
        Some(all) if all < u32::MAX => {
            Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
        }
        _ => Err("there must be fewer than 2^32 - 1 groups in all".into()),
    }
}

pub fn picture_size(text: &str) -> Result<[u32; 2], String> {
    match extents(text, 'x')?[..] {
        [width @ ..=16384, height @ ..=16384] => Ok([width, height]),
        _ => Err("write WIDTHxHEIGHT, each at most 16384".into()),
    }
}

pub fn wave_size(text: &str) -> Result<u32, String> {
    let is_valid =
        |size: &u32| size.is_power_of_two() && (4..=umber_vm::WIDEST_WAVE).contains(size);
    let size = text.parse().ok().filter(is_valid);
    size.ok_or_else(|| "a wave has 4, 8, 16, 32 or 64 lanes".into())
}

fn scalar(name: &str) -> Result<Scalar, String> {
    let found = SCALARS.into_iter().find(|scalar| scalar.name() == name);
    found.ok_or_else(|| {
        format!(
            "`{name}` is none of the types {}",
            SCALARS.map(Scalar::name).join(", ")
        )
    })
}

/// The bits of a number. `0x` gives them as they are.
pub fn bits(scalar: Scalar, text: &str) -> Result<u64, String> {
    let fits = |number: &i128| scalar.to_i128(*number as u64 & scalar.mask()) == *number;
    let bits = match (text, text.strip_prefix("0x")) {
        (_, Some(digits)) => u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| bits <= scalar.mask()),
        ("true" | "false", _) if scalar == Scalar::Bool => Some((text == "true").into()),
        // Going through a double would round twice.
        _ if scalar == Scalar::F32 => text
            .parse::<f32>()
            .ok()
            .map(|number| number.to_bits().into()),
        _ if scalar.is_float() => text.parse().ok().map(|number| scalar.encode(number)),
        _ => text
            .parse()
            .ok()
            .filter(fits)
            .map(|number| number as u64 & scalar.mask()),
    };
    bits.ok_or_else(|| format!("`{text}` is no value of the type {}", scalar.name()))
}

pub fn append(bytes: &mut Vec<u8>, scalar: Scalar, bits: u64) {
    bytes.extend_from_slice(&bits.to_le_bytes()[..scalar.stored_bytes() as usize]);
}

/// The bits of each whole scalar.
pub fn scalars(bytes: &[u8], scalar: Scalar) -> impl Iterator<Item = u64> {
    let chunks = bytes.chunks_exact(scalar.stored_bytes() as usize);
    chunks.map(|bytes| {
        bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    })
}

/// The values between spaces, each float with the fewest digits that give it back.
pub fn line(bytes: &[u8], scalar: Scalar) -> String {
    let texts = scalars(bytes, scalar).map(|bits| scalar.show(bits));
    let texts: Vec<String> = texts
        .map(|text| text.strip_suffix(".0").map_or(text.clone(), Into::into))
        .collect();
    texts.join(" ") + "\n"
}

/// `f32:1,2,u32:3`: a type holds until the next one.
fn list(text: &str) -> Result<Vec<u8>, String> {
    let (mut bytes, mut current) = (Vec::new(), None);
    for mut item in text.split(',') {
        if let Some((name, rest)) = item.split_once(':') {
            (current, item) = (Some(scalar(name.trim())?), rest);
        }
        let scalar =
            current.ok_or("write TYPE:VALUE,..., zeros:SIZE, @FILE or sampler:WORD,...")?;
        append(&mut bytes, scalar, bits(scalar, item.trim())?);
    }
    Ok(bytes)
}

const FILTERS: [(&str, Filter); 2] = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const MIP_FILTERS: [(&str, Filter); 2] = [
    ("mip-nearest", Filter::Nearest),
    ("mip-linear", Filter::Linear),
];
const ADDRESSES: [(&str, Address); 4] = [
    ("repeat", Address::Repeat),
    ("mirror", Address::Mirror),
    ("clamp", Address::Clamp),
    ("border", Address::Border),
];
const COMPARISONS: [(&str, Op); 6] = [
    ("less", Op::Less),
    ("less-equal", Op::LessEqual),
    ("greater", Op::Greater),
    ("greater-equal", Op::GreaterEqual),
    ("equal", Op::Equal),
    ("not-equal", Op::NotEqual),
];

fn sampler(words: &str) -> Result<Sampler, String> {
    fn choose<T: Copy>(
        table: &[(&'static str, T)],
        word: &str,
        choice: &mut T,
    ) -> Vec<&'static str> {
        *choice = table
            .iter()
            .find(|row| row.0 == word)
            .map_or(*choice, |row| row.1);
        table.iter().map(|row| row.0).collect()
    }
    let mut sampler = Sampler::default();
    for word in words.split(',').map(str::trim) {
        let known = [
            choose(&FILTERS, word, &mut sampler.filter),
            choose(&MIP_FILTERS, word, &mut sampler.mip_filter),
            choose(&ADDRESSES, word, &mut sampler.address),
            choose(&COMPARISONS, word, &mut sampler.compare),
        ]
        .concat();
        if !known.contains(&word) {
            return Err(format!("`{word}` is none of {}", known.join(", ")));
        }
    }
    Ok(sampler)
}

fn contents(text: &str) -> Result<Contents, String> {
    let (size, rest) = match text.split_once(':') {
        Some(("sampler", words)) => return sampler(words).map(Contents::Sampler),
        Some(("zeros", size)) => return Ok(Contents::Data(extents(size, 'x')?, Source::Zeros)),
        Some((size, rest)) if size.starts_with(|first: char| first.is_ascii_digit()) => {
            (extents(size, 'x')?, rest)
        }
        _ => (Vec::new(), text),
    };
    let source = match rest.strip_prefix('@') {
        Some(path) => Source::File(path.into()),
        None => Source::Bytes(list(rest)?),
    };
    Ok(Contents::Data(size, source))
}

pub fn bind(text: &str) -> Result<(Key, Contents), String> {
    let (name, rest) = text.split_once('=').ok_or("write KEY=CONTENTS")?;
    Ok((key(name)?, contents(rest)?))
}

pub fn save(text: &str) -> Result<(Key, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("write KEY=FILE")?;
    Ok((key(name)?, path.into()))
}

pub fn print(text: &str) -> Result<(Key, Scalar), String> {
    let (name, ty) = text
        .rsplit_once(':')
        .ok_or("write KEY:TYPE, such as Out:f32")?;
    Ok((key(name)?, scalar(ty)?))
}

/// The value is read once the constant's type is known.
pub fn specialization(text: &str) -> Result<(u32, String), String> {
    let (id, value) = text.split_once('=').ok_or("write ID=VALUE")?;
    Ok((whole_number(id)?, value.into()))
}
