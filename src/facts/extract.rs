//! From an analysis to the tables that a command needs.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::positions::FILE;
use super::program::{Layout, Pool, ProgramFacts};
use super::roles::Standing;
use super::row::{Field, IntoRow};
use super::schema::{Needs, Relation, Stage, Topic, Type};
use super::{TOPICS, patterns, taint, values};
use crate::analysis::hints::Hints;
use crate::analysis::taint::{Coverage, Description, describe};
use crate::analysis::values::{Explainer, Values};
use crate::analysis::{Analysis, ControlDependence, Tree};
use crate::frontend::Status;
use crate::ir::{Call, Program, ValueId, Variable, VariableId};
use crate::source::{FileId, SourceMap, Span, Symbol};

impl ProgramFacts {
    /// Extracts what is needed, and `file` in any case. The included files that are not `broken` are ok.
    /// Every file is a source, until [`ProgramFacts::set_standings`] says otherwise.
    pub fn extract(
        analysis: &Analysis<'_>,
        language: &str,
        broken: &[(FileId, Status)],
        needs: &Needs,
    ) -> ProgramFacts {
        let program = &analysis.program;
        let layout = Layout {
            functions: program.functions.len() as u32,
            blocks: (program.blocks.len() + program.dead_code.len() + program.outline.pieces.len()) as u32,
            variables: program.variables.len() as u32,
            values: program.values.len() as u32,
        };
        let mut facts = ProgramFacts::new(program.sources.clone(), layout, Vec::new());
        let mut extraction = Extraction {
            analysis,
            program,
            needs,
            layout,
            pool: RefCell::new(Pool::new()),
            tables: RefCell::new(std::mem::take(&mut facts.tables)),
            control_dependence: OnceCell::new(),
            values: OnceCell::new(),
            hints: OnceCell::new(),
            flows: Cell::new(None),
            explainer: OnceCell::new(),
            coverage: Cell::default(),
        };
        let is_wanted = |topic: &Topic| topic.relations.iter().any(|it| it.is_stored() && needs.has(it));
        let others = TOPICS.iter().copied().filter(|&it| is_wanted(it) && !std::ptr::eq(it, &taint::TOPIC));
        let topics = others.sorted_by_key(|it| it.stage).collect_vec();
        let number = || Arc::new(Values::new(analysis, analysis.numbering));
        let own = &mut extraction;
        if is_wanted(&taint::TOPIC) {
            // The hints and the flows are the longest chain of work, so a thread that is free does the rest meanwhile.
            let (hints, values) = rayon::join(|| Arc::new(Hints::new(analysis)), number);
            (own.hints, own.values) = (hints.clone().into(), values.clone().into());
            let describe = move || describe(analysis, &hints, &values, taint::extras(needs));
            let (flows, ()) = rayon::join(describe, || own.extract_last(&topics));
            own.flows.set(Some(flows));
            (taint::TOPIC.extract)(own);
        } else {
            let (late, early): (Vec<_>, Vec<_>) = topics.iter().partition(|it| it.stage.is_numbered());
            let is_numbered = is_wanted(&values::TOPIC) || patterns::needs_values(needs);
            let shared = &mut *own;
            let extract = move || shared.extract(&early);
            own.values = rayon::join(extract, || is_numbered.then(number))
                .1
                .map_or_else(OnceCell::new, OnceCell::from);
            own.extract_last(&late);
        }
        let Extraction { pool, tables, explainer, coverage, .. } = extraction;
        (facts.coverage, facts.spans) = (coverage.take(), spans(program).collect());
        (facts.pool, facts.tables) = (pool.into_inner(), tables.into_inner());
        facts.explainer = explainer.into_inner().map(std::sync::Mutex::new);
        facts.list_files(language, |file| {
            broken.iter().find(|(other, _)| *other == file).map_or(Status::Ok, |&(_, status)| status)
        });
        facts
    }

    /// The facts of a program that was not analysed: one `file` row, for the first of its sources.
    pub fn failed(sources: &SourceMap, language: &str, status: Status) -> ProgramFacts {
        let mut first = SourceMap::default();
        first.add(sources.file(FileId(0)).path(), sources.file(FileId(0)).text());
        let mut facts = ProgramFacts::new(first, Layout::default(), Vec::new());
        facts.tables.fill(Some(Vec::new()));
        facts.list_files(language, |_| status);
        facts
    }

    fn list_files(&mut self, language: &str, status: impl Fn(FileId) -> Status) {
        let rows = self.sources.files().flat_map(|(id, file)| [file.path(), language, status(id).name()]);
        let cells = rows.map(|text| self.pool.cell(self.layout, Field::Symbol(text)));
        self.tables[FILE.index()] = Some(cells.collect());
        self.set_standings(std::iter::repeat(Standing::default()));
    }
}

/// By node number.
pub(super) fn spans(program: &Program) -> impl Iterator<Item = Span> + Clone {
    (program.functions.iter().map(|function| function.span))
        .chain(program.blocks.iter().map(|block| block.span))
        .chain(program.dead_code.iter().map(|&(_, span)| span))
        .chain(program.outline.pieces.iter().map(|piece| piece.span))
        .chain(program.variables.iter().map(|variable| variable.span))
        .chain(program.values.iter().map(|value| value.span))
}

/// What a topic extracts its relations from, and into.
pub(super) struct Extraction<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    pub needs: &'a Needs,
    pub layout: Layout,
    pool: RefCell<Pool>,
    tables: RefCell<Vec<Option<Vec<u32>>>>,
    control_dependence: OnceCell<ControlDependence>,
    /// The thread that describes the flows shares these.
    values: OnceCell<Arc<Values>>,
    hints: OnceCell<Arc<Hints<'a>>>,
    flows: Cell<Option<Description>>,
    pub explainer: OnceCell<Explainer>,
    pub coverage: Cell<Coverage>,
}

impl<'a> Extraction<'a> {
    fn extract(&mut self, topics: &[&Topic]) {
        topics.iter().for_each(|topic| (topic.extract)(self));
    }

    /// Likewise for the last ones, which are sorted by their stages. It frees what the rest of them do not read.
    fn extract_last(&mut self, topics: &[&Topic]) {
        for &topic in topics {
            (topic.stage > Stage::Both).then(|| self.hints.take());
            (topic.stage > Stage::Numbered).then(|| self.values.take());
            self.extract(&[topic]);
        }
        (self.hints, self.values) = Default::default();
    }

    pub fn wants(&self, relation: &Relation) -> bool {
        self.needs.has(relation)
    }

    /// Runs `extract` if the relation is needed. Calls may nest, to fill several relations in one pass.
    pub fn fill(&self, relation: &Relation, extract: impl FnOnce(&mut Rows<'_>)) {
        if self.wants(relation) {
            let mut rows = Rows {
                relation,
                layout: self.layout,
                pool: &self.pool,
                cells: Vec::new(),
                words: FxHashMap::default(),
                names: FxHashMap::default(),
            };
            extract(&mut rows);
            rows.cells.shrink_to_fit();
            self.tables.borrow_mut()[relation.index()] = Some(rows.cells);
        }
    }

    /// The variable as facts name it. A temporary has no name in them.
    pub fn variable(&self, variable: VariableId) -> Option<VariableId> {
        self.program.variables[variable].name.map(|_| self.program.declaration(variable))
    }

    /// The variables that facts name: no temporaries, and no copies.
    pub fn declarations(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        self.program.variables.iter_enumerated().filter(move |&(id, _)| self.variable(id) == Some(id))
    }

    pub fn calls(&self) -> impl Iterator<Item = (ValueId, Call<'_>)> {
        self.program.values.iter_enumerated().filter_map(|(value, call)| Some((value, call.as_call()?)))
    }

    pub fn dominators(&self) -> &Tree {
        &self.analysis.dominators
    }

    pub fn hints(&self) -> &Hints<'a> {
        self.hints.get_or_init(|| Arc::new(Hints::new(self.analysis)))
    }

    pub fn values(&self) -> &Values {
        self.values.get_or_init(|| Arc::new(Values::new(self.analysis, self.analysis.numbering)))
    }

    pub fn take_flows(&self) -> Description {
        self.flows.take().expect("the flows are described before their topic is extracted")
    }

    pub fn control_dependence(&self) -> &ControlDependence {
        self.control_dependence.get_or_init(|| ControlDependence::new(self.program, &self.analysis.stops()))
    }
}

/// A table that is being filled. No row may be pushed twice.
pub(super) struct Rows<'a> {
    relation: &'a Relation,
    layout: Layout,
    pool: &'a RefCell<Pool>,
    cells: Vec<u32>,
    words: FxHashMap<*const str, u32>,
    names: FxHashMap<Symbol, u32>,
}

impl Rows<'_> {
    #[inline]
    pub fn push<'r>(&mut self, row: impl IntoRow<'r>) {
        let fields = row.fields();
        let fields = fields.as_ref();
        debug_assert!(self.fits(fields), "{fields:?} is not a row of {}", self.relation.signature());
        let mut pool = self.pool.borrow_mut();
        self.cells.extend(fields.iter().map(|&field| pool.cell(self.layout, field)));
    }

    /// Takes all the cells of the table at once.
    pub fn set_encoded(&mut self, cells: Vec<u32>) {
        self.cells = cells;
    }

    /// The cell of one field, for a caller that would otherwise look up the same symbol again and again.
    #[inline]
    pub fn cell<'r>(&self, field: impl Into<Field<'r>>) -> u32 {
        self.pool.borrow_mut().cell(self.layout, field.into())
    }

    /// The cell of one of a column's few words. Each is a constant, so its address tells it from the others.
    #[inline]
    pub fn word(&mut self, word: &'static str) -> u32 {
        let (pool, layout) = (self.pool, self.layout);
        *self.words.entry(word).or_insert_with(|| pool.borrow_mut().cell(layout, Field::Symbol(word)))
    }

    /// The cell of one of the program's names, whose text is looked up once.
    #[inline]
    pub fn name(&mut self, program: &Program, name: Symbol) -> u32 {
        let (pool, layout) = (self.pool, self.layout);
        *self.names.entry(name).or_insert_with(|| pool.borrow_mut().cell(layout, program.name(name).into()))
    }

    #[inline]
    pub fn push_encoded(&mut self, row: &[u32]) {
        self.cells.extend_from_slice(row);
    }

    pub fn extend<'r>(&mut self, rows: impl IntoIterator<Item: IntoRow<'r>>) {
        rows.into_iter().for_each(|row| self.push(row));
    }

    /// For rows among which some may repeat.
    pub fn extend_distinct<'r>(&mut self, rows: impl IntoIterator<Item: IntoRow<'r> + Ord>) {
        let mut rows: SmallVec<[_; 4]> = rows.into_iter().collect();
        rows.sort_unstable();
        rows.dedup();
        self.extend(rows);
    }

    fn fits(&self, fields: &[Field<'_>]) -> bool {
        let fits = |(field, &(_, ty)): (&Field<'_>, &(&str, Type))| match *field {
            Field::Node(node) => ty == Type::Node || ty == node.kind(),
            Field::Number(number) if ty == Type::ValueNumber => {
                (0..self.layout.values.into()).contains(&number)
            }
            Field::Number(_) => ty == Type::Number,
            Field::Symbol(_) => ty == Type::Symbol,
        };
        fields.len() == self.relation.columns.len() && fields.iter().zip(self.relation.columns).all(fits)
    }
}
