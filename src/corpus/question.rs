//! One goal, asked of each source by itself.
//!
//! Invariant: each source gets an outcome, in a fixed order, so one that failed never looks like one without rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::baseline::Status;
use super::pool::Pool;
use super::process::Failure;
use super::programs::Program;
use super::sources::Source;
use super::worker::{Members, Reply, Request};
use crate::datalog::{self, Evaluation};
use crate::driver::{self, Compiled};
use crate::facts::Facts;
use crate::report::table::{Heading, Place, Table};

pub(crate) struct Question {
    pub compiled: Compiled,
    pub budgets: datalog::Settings,
}

/// The answer about one source.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rows {
    /// As `query` writes them in JSON, without the numbers of nodes.
    pub rows: Vec<Map<String, Value>>,
    /// The path and status of each file that has no facts.
    pub unanalysed: Vec<(String, String)>,
}

/// The rows of a source, or its status and the cause of that.
pub(crate) type Outcome = Result<Rows, (Status, String)>;

impl Question {
    pub fn headings(&self) -> Vec<Heading> {
        let heading =
            |it: &datalog::Column| Heading { name: it.name.clone(), is_node: driver::holds_nodes(it) };
        self.compiled.program.columns(self.compiled.goal()).iter().map(heading).collect()
    }

    pub(super) fn answer(&self, facts: &Facts) -> Result<Rows, String> {
        let mut evaluation = Evaluation::new(&self.compiled.program, facts, self.budgets);
        let rows = evaluation.rows(self.compiled.goal()).map_err(|overrun| overrun.message)?;
        if evaluation.refused(self.compiled.goal()).is_some() {
            return Err(driver::paths_remark(self.budgets));
        }
        if driver::is_shortened(&mut evaluation, &self.compiled.program, self.compiled.goal()) {
            return Err(driver::SHORTENED.to_owned());
        }
        let table = Table {
            headings: self.headings(),
            rows,
            place: &|it| facts.place(it).map(Place::from),
            screen: None,
        };
        let mut rows = Vec::from_iter(table.objects());
        rows.iter_mut()
            .flat_map(Map::values_mut)
            .filter_map(Value::as_object_mut)
            .for_each(|it| _ = it.shift_remove("node"));
        let position =
            |it: &Value| (it["path"].as_str().map(str::to_owned), it["line"].as_u64(), it["column"].as_u64());
        rows.sort_by_cached_key(|row| row.values().find(|it| it.is_object()).map(position));
        let unanalysed = driver::file_statuses(facts).into_iter().filter(|it| it.1 != Status::OK.name());
        Ok(Rows { rows, unanalysed: unanalysed.collect() })
    }
}

impl Pool<'_> {
    /// Hands `take` the outcome of each source, as soon as those before it have theirs. Gives how many came from the cache.
    pub fn ask(&self, mut take: impl FnMut(&Source, Outcome)) -> Result<usize, String> {
        let (launch, mut slots) = (self.launch()?, Vec::new());
        let programs = self.programs(&launch, &mut slots)?;
        let sources: Vec<&[Program]> = programs.chunk_by(|a, b| a.source == b.source).collect();
        let (mut ready, mut next) = (BTreeMap::new(), 0);
        let mut finish = |index: usize, outcome: Outcome| {
            ready.insert(index, outcome);
            while let Some(outcome) = ready.remove(&next) {
                take(&self.sources[next], outcome);
                next += 1;
            }
            (self.progress)(next + ready.len(), sources.len());
        };

        let (mut pending, mut requests, mut reused) = (Vec::new(), Vec::new(), 0);
        for (index, programs) in sources.iter().enumerate() {
            if let Some((Failure { status, cause }, _)) = programs.iter().find_map(|it| it.failure.clone()) {
                finish(index, Err((status, cause)));
            } else if let Some(rows) = self.recall(programs) {
                finish(index, Ok(rows));
                reused += 1;
            } else {
                let roles = programs.iter().flat_map(|it| it.members.roles.clone()).collect();
                let companies = programs.iter().flat_map(|it| it.members.companies.clone()).collect();
                requests.push(Request::Analyse(index, Members { roles, companies }));
                pending.push(index);
            }
        }
        self.ask_all(&launch, &mut slots, &requests, |index, (reply, _)| {
            let outcome = match reply {
                Ok(Reply::Answered(rows)) => rows.map_err(|cause| (Status::CutShort, cause)),
                Ok(_) => unreachable!("a worker answers what it is asked"),
                Err(Failure { status, cause }) => Err((status, cause)),
            };
            outcome.iter().for_each(|rows| self.keep(sources[pending[index]], rows));
            finish(pending[index], outcome);
        })?;
        Ok(reused)
    }
}
