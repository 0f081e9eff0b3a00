//! Which prefixes are made, and which are kept.
//!
//! Each source leaves a mark at the ends of some of its declarations: a hash of all up to there. A
//! later source that meets a mark makes the prefix for it. So a lone compilation makes none. A hash
//! only suggests a prefix, and the tokens themselves decide.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use umber_base::{Name, Names};
use umber_hir::Evaluate;
use umber_hlsl::Options;
use umber_pp::{Preprocessed, Spelling, TokenKind};

use super::{Prefix, Reader, Resumed};

/// The fewest tokens that are worth copying a front end for.
const WORTHWHILE: usize = 2048;
/// The fewest tokens from one mark to the next.
const SPACING: usize = 256;
/// In all prefixes together. Each takes some 60 bytes.
const MOST_TOKENS: usize = 1 << 20;
const MOST_MARKS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Mark {
    /// How many tokens come before it, and how many names among those.
    pub len: usize,
    pub names: usize,
    hash: u64,
}

/// After a `;`, or the body of a function, that no brace encloses.
fn marks(reader: &Reader) -> Vec<Mark> {
    let Reader {
        source, spelling, ..
    } = reader;
    let mut hasher = FxHasher::with_seed(FxBuildHasher.hash_one(reader.options) as usize);
    let (mut marks, mut next) = (Vec::new(), WORTHWHILE);
    let (mut len, mut names) = (0, 1);
    let (mut depth, mut is_body) = (0usize, false);
    for (position, token) in source.tokens.iter().enumerate() {
        let ends = match token.kind {
            TokenKind::LBrace => {
                if depth == 0 {
                    is_body = source.tokens[position.saturating_sub(1)].kind == TokenKind::RParen;
                }
                depth += 1;
                false
            }
            TokenKind::RBrace => {
                depth = depth.saturating_sub(1);
                is_body
            }
            kind => kind == TokenKind::Semicolon,
        };
        if depth == 0 && ends && position >= next {
            let (words, known) = (&spelling.words[len..=position], spelling.text(names).len());
            for &word in words {
                names = names.max(Spelling::number(word) + 1);
            }
            hasher.write(words.as_flattened());
            hasher.write(&spelling.text(names)[known..]);
            len = position + 1;
            marks.push(Mark {
                len,
                names,
                hash: hasher.finish(),
            });
            next = position + SPACING;
        }
    }
    marks
}

#[derive(Default)]
struct Contents {
    /// For each mark that was left, whether a prefix may end there.
    marks: FxHashMap<u64, bool>,
    /// With the hash of its mark. The last was used last.
    prefixes: Vec<(u64, Arc<Prefix>)>,
}

impl Contents {
    /// The longest prefix that there is for these marks, and the mark of a longer one worth making.
    fn choose(&mut self, marks: &[Mark]) -> (Option<Arc<Prefix>>, Option<Mark>) {
        let place = |mark: &Mark| self.prefixes.iter().position(|it| it.0 == mark.hash);
        let known = marks.iter().rev().find_map(place).map(|place| {
            let entry = self.prefixes.remove(place);
            self.prefixes.push_mut(entry).1.clone()
        });
        let has = known.as_ref().map_or(0, |it| it.words.len());
        // What keeps one prefix from being shared is in each longer one too.
        let met = marks.iter().filter(|mark| mark.len > has);
        let met = met.map_while(|mark| self.marks.get(&mark.hash).map(|&may| (may, *mark)));
        let wanted = met.take_while(|it| it.0).map(|it| it.1).last();
        if self.marks.len() > MOST_MARKS {
            self.marks.clear();
        }
        for mark in marks {
            self.marks.entry(mark.hash).or_insert(true);
        }
        let enough = has + WORTHWHILE.max(has / 8);
        (known, wanted.filter(|mark| mark.len >= enough))
    }

    fn keep(&mut self, hash: u64, prefix: Arc<Prefix>) {
        self.prefixes.retain(|it| it.0 != hash);
        self.prefixes.push((hash, prefix));
        while self
            .prefixes
            .iter()
            .map(|it| it.1.words.len())
            .sum::<usize>()
            > MOST_TOKENS
        {
            self.prefixes.remove(0);
        }
    }
}

/// The prefixes of one compiler. The lock is never held while one is compared, made or copied.
#[derive(Default)]
pub(crate) struct Shelf(Mutex<Contents>);

impl Shelf {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if no prefix serves, and also after an error: a message can suggest any name of the
    /// source, or point into a token, so it is left to a check of the whole.
    pub fn check(
        &self,
        source: &Preprocessed,
        names: &Names,
        options: &Options,
        evaluator: &mut dyn Evaluate,
    ) -> Option<Resumed> {
        if !(WORTHWHILE..MOST_TOKENS / 2).contains(&source.tokens.len()) {
            return None;
        }
        let mut reader = Reader::new(source, names, options);
        let marks = marks(&reader);
        let (known, wanted) = self.lock().choose(&marks);
        let mut prefix = known.or_else(|| {
            let options = wanted.map(|_| options.clone())?;
            Some(Arc::new(Prefix {
                options,
                names: vec![Name::EMPTY],
                ..Prefix::default()
            }))
        })?;
        reader.enter(&prefix)?;
        if let Some(mark @ Mark { len, hash, .. }) = wanted {
            let Some(longer) = reader.extend(&prefix, mark) else {
                // The next source tries half as far, so few are spent on what can't be shared.
                let half = prefix.words.len().midpoint(len);
                let beyond = marks.iter().filter(|mark| (half..=len).contains(&mark.len));
                self.lock()
                    .marks
                    .extend(beyond.map(|mark| (mark.hash, false)));
                return None;
            };
            prefix = Arc::new(longer);
            self.lock().keep(hash, prefix.clone());
        }
        reader.finish(&prefix, evaluator)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Compiler, Job};

    /// How many tokens each prefix has, once a compiler has run a few sources that begin so.
    fn prefixes(header: &str) -> Vec<usize> {
        let compiler = Compiler::new();
        for number in 0..5 {
            let source = format!("{header} float4 main() : SV_Target {{ return {number}; }}");
            let job = Job::builder("a.ps.hlsl").finish().unwrap();
            assert!(compiler.run(&job.with_source(source)).succeeded());
        }
        let contents = compiler.cache.prefixes.lock();
        Vec::from_iter(contents.prefixes.iter().map(|it| it.1.words.len()))
    }

    /// Each has ten tokens.
    fn functions(numbers: std::ops::Range<u32>) -> String {
        String::from_iter(numbers.map(|n| format!("int f{n}() {{ return -{n}; }}")))
    }

    #[test]
    fn a_long_header_is_shared_and_a_short_one_is_not() {
        assert!(matches!(
            prefixes(&functions(0..1000))[..],
            [9_740..=10_000]
        ));
        assert!(prefixes(&functions(0..100)).is_empty());
    }

    #[test]
    fn only_what_comes_before_constexpr_is_shared() {
        let header = functions(0..600) + "constexpr int g() { return 1; }" + &functions(600..1000);
        assert!(matches!(prefixes(&header)[..], [3_000..=6_000]));
    }
}
