//! Collects the edges and the overwrites that the instructions give.

use lasso::Key;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access_path as path;
use super::cleaning::Cleaning;
use super::code::Code;
use super::edge::Mode;
use super::safety::Safety;
use super::survey::Survey;
use super::tables::{EdgeRow, Edges, Link};
use crate::ir::ValueId;
use crate::models::marks::{Hazard, Labels};
use crate::source::Interner;

/// A value, and a path within it.
pub(super) type Part<'p> = (ValueId, &'p str);

/// A part of the work that reads no edges but its own.
pub(super) type Task<'t> = Box<dyn Fn(&mut Builder<'_>) + Sync + 't>;

/// For the parameter through which a new promise is settled: the promise, and the path that it fills.
pub(super) type Resolvers = FxHashMap<ValueId, (ValueId, String)>;

pub(super) struct Builder<'a> {
    pub code: &'a Code<'a>,
    pub paths: Interner,
    pub edges: Vec<EdgeRow>,
    /// The edges of the instruction in hand, so that none is stored twice.
    pending: Vec<EdgeRow>,
    pub overwrites: Vec<(ValueId, ValueId, String)>,
    /// The arrays that have had something spread into them.
    pub extended: FxHashSet<ValueId>,
    /// The reads of top-level variables and globals whose writes are seen at an unknown time.
    pub outermost: FxHashSet<ValueId>,
    pub survey: &'a Survey,
    pub cleaning: &'a Cleaning,
    /// What the edges that are being added do to their data, besides that.
    pub safety: Safety,
    pub resolvers: &'a Resolvers,
}

impl<'a> Builder<'a> {
    pub fn new(
        code: &'a Code<'a>,
        survey: &'a Survey,
        cleaning: &'a Cleaning,
        resolvers: &'a Resolvers,
    ) -> Builder<'a> {
        let (edges, pending, overwrites, extended, outermost) = Default::default();
        let (paths, safety) = (Interner::from_iter(["", &*Safety::NONE.text()]), Safety::NONE);
        Builder {
            code,
            paths,
            edges,
            pending,
            overwrites,
            extended,
            outermost,
            survey,
            cleaning,
            safety,
            resolvers,
        }
    }

    /// Does the tasks side by side, and takes their edges in the tasks' order.
    pub fn run_all(&mut self, tasks: &[Task<'_>]) {
        // Each part is held twice while it is taken, so only a few wait at a time.
        for some in tasks.chunks(4 * rayon::current_num_threads()) {
            let run = |task: &Task<'_>| {
                let mut part = Builder::new(self.code, self.survey, self.cleaning, self.resolvers);
                task(&mut part);
                part
            };
            let parts: Vec<_> = some.par_iter().with_max_len(1).map(run).collect();
            parts.into_iter().for_each(|part| self.take(part));
        }
    }

    fn take(&mut self, mut part: Builder<'_>) {
        let numbers =
            Vec::from_iter(part.paths.strings().map(|it| self.paths.get_or_intern(it).into_usize() as u32));
        part.edges.iter_mut().flat_map(|row| &mut row[5..]).for_each(|path| *path = numbers[*path as usize]);
        self.edges.append(&mut part.edges);
        self.overwrites.append(&mut part.overwrites);
        self.outermost.extend(part.outermost);
    }

    pub fn edge(&mut self, mode: Mode, at: ValueId, (from, take): Part<'_>, (to, put): Part<'_>) {
        let is_value = to >= at && !path::is_failure(put);
        let [take, put] = [take, put]
            .map(|path| if path.is_empty() { 0 } else { self.paths.get_or_intern(path).into_usize() as u32 });
        let (cleaning, program) = (self.cleaning, self.code.program);
        let is_callback = mode != Mode::Enter
            && program.values[at].as_call().is_some()
            && program.function_of(to) != program.function_of(at);
        let known = [
            cleaning.results.get(&if is_callback { at } else { to }).filter(|_| is_callback || to >= at),
            cleaning.uses.get(&(at, from)),
            cleaning.inputs.get(&(at, to)).filter(|_| mode == Mode::Merge),
        ];
        let of_value = if is_value { cleaning.of_value(self.code, to) } else { Safety::NONE };
        let safety = known.into_iter().flatten().fold(self.safety.and(of_value), |all, &it| all.and(it));
        let punctuation =
            safety.punctuation.map_or(1, |it| self.paths.get_or_intern(it.text()).into_usize() as u32);
        self.pending.push([
            from.raw(),
            at.raw(),
            to.raw(),
            mode as u32,
            safety.lost.0,
            take,
            put,
            punctuation,
        ]);
    }

    /// Leads data past an escape that does not fit where its result is put.
    pub fn bypass(&mut self, at: ValueId) {
        if let Some(&(given, kept)) = self.cleaning.misplaced.get(&at) {
            let lost = !(kept | Labels::of([Hazard::Whole]));
            self.pending.push([given.raw(), at.raw(), at.raw(), Mode::Convert as u32, lost.0, 0, 0, 1]);
        }
    }

    pub fn stored(&self) -> Edges<'_> {
        Edges { rows: &self.edges, first_value: 0, symbols: &self.paths }
    }

    pub fn link(&self, row: usize) -> Link {
        self.stored().link(row as u32).expect("the builder wrote the row")
    }

    /// Adds edges that do this to their data.
    pub fn with(&mut self, safety: Safety, add: impl FnOnce(&mut Self)) {
        let outer = self.safety;
        self.safety = outer.and(safety);
        add(self);
        self.safety = outer;
    }

    pub fn overwrite(&mut self, at: ValueId, (object, key): Part<'_>) {
        self.overwrites.push((at, object, key.to_owned()));
    }

    /// Stores the edges so far. Later ones must differ from them.
    pub fn flush(&mut self) {
        self.pending.sort_unstable();
        self.pending.dedup();
        self.edges.append(&mut self.pending);
    }
}
