//! Gathering a command line from a call's parameters, and `IDxcCompilerArgs`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use widestring::{WideCString, WideChar};

use crate::com::{Array, Class, Guid, Interface, This, guard, methods};
use crate::status::{Outcome, Status};
use crate::text::{Narrow, Wide};

pub type Words<'a> = Array<'a, Option<Wide<'a>>>;

/// `DxcDefine`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Define<'a> {
    name: Option<Wide<'a>>,
    value: Option<Wide<'a>>,
}

/// # Safety
/// `count` came with the array.
pub unsafe fn read_words(words: Words<'_>, count: u32) -> Outcome<Vec<String>> {
    let read = |word: &Option<Wide>| Ok(word.ok_or(Status::INVALID_ARGUMENT)?.read());
    // SAFETY: the caller's promise.
    let words = unsafe { words.with_length(count as usize) }?;
    words.iter().map(read).collect()
}

/// Each as `-D` and a word.
///
/// # Safety
/// `count` came with the array.
unsafe fn read_defines(defines: Array<'_, Define<'_>>, count: u32) -> Outcome<Vec<String>> {
    let mut words = Vec::new();
    // SAFETY: the caller's promise.
    for define in unsafe { defines.with_length(count as usize) }? {
        let name = define.name.ok_or(Status::INVALID_ARGUMENT)?.read();
        words.push("-D".into());
        words.push(match define.value {
            Some(value) => format!("{name}={}", value.read()),
            None => name,
        });
    }
    Ok(words)
}

/// The parameters by which the older methods describe a compilation.
pub struct Request<'a> {
    source_name: Option<Wide<'a>>,
    entry: Option<Wide<'a>>,
    pub profile: Option<Wide<'a>>,
    pub words: Vec<String>,
    defines: Vec<String>,
}

/// Declares a method that has the parameters of a [`Request`] between those in the brackets.
macro_rules! method_with_request {
    (fn $name:ident([$($before:tt)*] $request:ident [$($after:tt)*]) $body:block) => {
        extern "system" fn $name<'a>(
            $($before)*,
            source_name: Option<$crate::text::Wide<'a>>,
            entry: Option<$crate::text::Wide<'a>>,
            profile: Option<$crate::text::Wide<'a>>,
            words: $crate::arguments::Words<'_>,
            word_count: u32,
            defines: $crate::com::Array<'_, $crate::arguments::Define<'_>>,
            define_count: u32,
            $($after)*
        ) -> Status {
            let names = [source_name, entry, profile];
            // SAFETY: each count came with its array.
            let $request = unsafe { Request::read(names, (words, word_count), (defines, define_count)) };
            $body
        }
    };
}
pub(crate) use method_with_request;

impl<'a> Request<'a> {
    /// # Safety
    /// Each count came with its array.
    pub unsafe fn read(
        [source_name, entry, profile]: [Option<Wide<'a>>; 3],
        words: (Words<'_>, u32),
        defines: (Array<'_, Define<'_>>, u32),
    ) -> Outcome<Self> {
        Ok(Self {
            source_name,
            entry,
            profile,
            // SAFETY: the caller's promise.
            words: unsafe { read_words(words.0, words.1) }?,
            // SAFETY: likewise.
            defines: unsafe { read_defines(defines.0, defines.1) }?,
        })
    }

    pub fn has_flag(&self, name: &str) -> bool {
        let mut words = self.words.iter();
        words.any(|word| word.strip_prefix(['-', '/']) == Some(name))
    }

    /// An entry point or a profile that is given as a parameter replaces one among the words.
    pub fn command_line(self) -> Vec<String> {
        let given = |text: Option<Wide>| text.map(Wide::read).filter(|text| !text.is_empty());
        let mut line: Vec<_> = given(self.source_name).into_iter().collect();
        let mut replaced = Vec::new();
        for (letter, value) in [('E', self.entry), ('T', self.profile)] {
            if let Some(value) = given(value) {
                line.extend([format!("-{letter}"), value]);
                replaced.push(letter);
            }
        }
        let mut words = self.words.into_iter();
        while let Some(word) = words.next() {
            let option = word.strip_prefix(['-', '/']);
            match option.and_then(|option| option.strip_prefix(&replaced[..])) {
                Some("") => drop(words.next()),
                // A path such as `/Textures/include` is no option.
                Some(joined) if !joined.contains('/') => {}
                _ => line.push(word),
            }
        }
        line.extend(self.defines);
        line
    }
}

#[derive(Default)]
pub struct ArgumentList(Mutex<Strings>);

#[derive(Default)]
struct Strings {
    owned: Vec<WideCString>,
    /// The address of each, as the client reads them.
    addresses: Vec<usize>,
}

impl ArgumentList {
    pub fn add(&self, words: impl IntoIterator<Item = String>) {
        let mut strings = self.strings();
        for word in words {
            strings.owned.push(WideCString::from_str_truncate(word));
            let address = strings.owned[strings.addresses.len()].as_ptr();
            strings.addresses.push(address.expose_provenance());
        }
    }

    fn strings(&self) -> MutexGuard<'_, Strings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Class for ArgumentList {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[Guid::new(0x73effe2a_70dc_45f8_9690_eff64c02429d)],
        methods: methods![Self => arguments, count, add_wide, add_utf8, add_defines],
    }];
}

/// The array lasts until the next addition.
extern "system" fn arguments(this: This<'_, ArgumentList>) -> *const *const WideChar {
    this.strings().addresses.as_ptr().cast()
}

extern "system" fn count(this: This<'_, ArgumentList>) -> u32 {
    this.strings().addresses.len() as u32
}

extern "system" fn add_wide(this: This<'_, ArgumentList>, words: Words<'_>, count: u32) -> Status {
    // SAFETY: the count came with the array.
    guard(|| unsafe { read_words(words, count) }.map(|words| this.add(words)))
}

extern "system" fn add_utf8(
    this: This<'_, ArgumentList>,
    words: Array<'_, Option<Narrow<'_>>>,
    count: u32,
) -> Status {
    guard(|| {
        // SAFETY: the count came with the array.
        let words = unsafe { words.with_length(count as usize) }?.iter();
        let words = words.map(|&word| Some(word?.get().to_string_lossy().into_owned()));
        let words: Option<Vec<_>> = words.collect();
        this.add(words.ok_or(Status::INVALID_ARGUMENT)?);
        Ok(())
    })
}

extern "system" fn add_defines(
    this: This<'_, ArgumentList>,
    defines: Array<'_, Define<'_>>,
    count: u32,
) -> Status {
    // SAFETY: the count came with the array.
    guard(|| unsafe { read_defines(defines, count) }.map(|words| this.add(words)))
}
