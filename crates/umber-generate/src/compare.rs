//! Runs programs by several routes, and reports each that doesn't give the same by all.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use umber_testkit::Route;

use crate::program::Program;
use crate::reduce::reduce;
use crate::shader;
use crate::ty::Language;

/// What the others are compared with.
const REFERENCE: Route = Route::Vm;

pub struct Comparison {
    /// The binary.
    pub umber: PathBuf,
    pub routes: Vec<Route>,
    /// About the number of statements in a program.
    pub size: usize,
}

pub struct Difference {
    /// Several, if the programs only go wrong together.
    pub seeds: Range<u64>,
    pub language: Language,
    pub route: Route,
    /// What went wrong.
    pub complaint: String,
    /// A whole shader that shows it.
    pub source: String,
}

impl Comparison {
    /// Seeds come in packs of so many, which share a language and a shader. With more, lavapipe
    /// takes longer for each.
    pub const PACK: u64 = 25;

    /// The seeds, cut where a pack ends.
    pub fn packs(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let packs = seeds.start / Self::PACK..seeds.end.div_ceil(Self::PACK);
        packs.map(move |pack| {
            seeds.start.max(pack * Self::PACK)..seeds.end.min((pack + 1) * Self::PACK)
        })
    }

    /// Compares one of the [`Comparison::packs`].
    pub fn run(&self, seeds: Range<u64>) -> Vec<Difference> {
        let language = match seeds.start / Self::PACK % 3 {
            2 => Language::Glsl,
            _ => Language::Hlsl,
        };
        let program = |seed| Program::new(seed, language, self.size);
        let programs: Vec<_> = seeds.map(program).collect();
        let pack = Pack {
            comparison: self,
            language,
        };
        let Ok(expected) = pack.hashes(&programs, REFERENCE) else {
            return pack.differences(&programs, REFERENCE);
        };
        let differs = |&&route: &&Route| pack.hashes(&programs, route).as_ref() != Ok(&expected);
        // The programs in GLSL have 8-bit integers, which DXIL lacks.
        let is_open = |route: &&Route| !(route.is_dxil() && language == Language::Glsl);
        let routes = self.routes.iter().filter(is_open).filter(differs);
        routes
            .flat_map(|&route| pack.differences(&programs, route))
            .collect()
    }
}

struct Pack<'a> {
    comparison: &'a Comparison,
    language: Language,
}

impl Pack<'_> {
    /// One for each thread, or the messages of the step that failed.
    fn hashes(&self, programs: &[Program], route: Route) -> Result<Vec<u32>, String> {
        let (umber, source) = (
            &self.comparison.umber,
            shader::source(programs, self.language),
        );
        let dispatch = shader::dispatch(umber, &source, programs.len(), self.language);
        // The test kit panics where the driver fails, and that is one more difference to keep.
        let outcome = catch_unwind(AssertUnwindSafe(|| dispatch.contents(route)));
        let contents = outcome.map_err(|_| "the driver failed")??;
        let words = contents["Out"].as_chunks().0.iter();
        Ok(words.map(|&bytes| u32::from_le_bytes(bytes)).collect())
    }

    /// What is wrong with a route. Where the reference fails, the others can't be judged.
    fn complaint(&self, programs: &[Program], route: Route) -> Option<String> {
        let expected = match self.hashes(programs, REFERENCE) {
            Ok(expected) => expected,
            Err(message) => return (route == REFERENCE).then_some(message),
        };
        match self.hashes(programs, route) {
            Ok(found) if found == expected => None,
            Ok(found) => Some(format!(
                "other results\nexpected {expected:08x?}\n   found {found:08x?}"
            )),
            Err(message) => Some(message),
        }
    }

    /// Halves the pack until each program that goes wrong is alone.
    fn differences(&self, programs: &[Program], route: Route) -> Vec<Difference> {
        let Some(complaint) = self.complaint(programs, route) else {
            return Vec::new();
        };
        if let [program] = programs {
            return vec![self.shortened(program, complaint, route)];
        }
        let (first, second) = programs.split_at(programs.len() / 2);
        let mut found = self.differences(first, route);
        found.extend(self.differences(second, route));
        if found.is_empty() {
            found.push(self.difference(programs, complaint, route));
        }
        found
    }

    /// The difference without the statements that have no part in it.
    fn shortened(&self, program: &Program, mut complaint: String, route: Route) -> Difference {
        let with_text = |text| [Program { text, ..*program }];
        let text = reduce(&program.text, |text| {
            // The reference would also refuse a program that has lost a declaration.
            let found =
                (route != REFERENCE).then(|| self.complaint(&with_text(text.into()), route));
            found.flatten().map(|found| complaint = found).is_some()
        });
        self.difference(&with_text(text), complaint, route)
    }

    fn difference(&self, programs: &[Program], complaint: String, route: Route) -> Difference {
        Difference {
            seeds: programs[0].seed..programs[0].seed + programs.len() as u64,
            language: self.language,
            route,
            complaint,
            source: shader::source(programs, self.language),
        }
    }
}
