//! `ssalog ir`: prints a program's SSA form.

use std::path::PathBuf;

use super::console::{self, Outcome, Verdict, fail};
use super::session::{Session, Shared};
use crate::analysis::Analysis;
use crate::analysis::optimize::Optimized;
use crate::ir::{FunctionId, Program, ValueId};
use crate::report::listing::{dot, listing};
use crate::report::{layout, svg, values};
use crate::source::did_you_mean;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A listing
    #[default]
    Text,
    /// The control-flow graph, for Graphviz
    Dot,
    /// The control-flow graph, as a picture
    Svg,
}

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// A source file
    file: PathBuf,
    /// Print only the functions of this name; top-level code is `main`
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Note each instruction's value number and range, and what an optimiser could do with it
    #[arg(long)]
    values: bool,
    /// Print the program as an optimiser would leave it, and count the changes
    #[arg(long, conflicts_with = "values")]
    optimize: bool,
    #[command(flatten)]
    shared: Shared,
}

pub(super) fn run(args: &Args) -> Outcome {
    let session = Session::of_file(&args.shared, &args.file)?;
    let text = session.only(|_, analysis| draw(&session, analysis, args))?.map_err(fail)?;
    console::print_text(&text)?;
    session.finish(Verdict::Clean)
}

fn draw(session: &Session, analysis: &Analysis<'_>, args: &Args) -> Result<String, String> {
    let functions = functions(&analysis.program, args.function.as_deref())?;
    let remarks = args.values.then(|| values::remarks(analysis));
    let optimized = args.optimize.then(|| Optimized::new(analysis));
    let notes = |value: ValueId| match (&remarks, &optimized) {
        (Some(remarks), _) => remarks[value].clone(),
        (_, Some(optimized)) if optimized.safe_indexes.binary_search(&value).is_ok() => {
            vec!["no bounds check".to_owned()]
        }
        _ => Vec::new(),
    };
    let optimized = optimized.as_ref();
    let summary = |comment| {
        optimized
            .map_or(String::new(), |optimized| format!("\n{}", values::summary(optimized.counts, comment)))
    };
    Ok(match args.format {
        Format::Text => listing(analysis, optimized, &functions, &notes) + &summary(";"),
        Format::Dot => dot(analysis, optimized, &functions, &notes) + &summary("//"),
        Format::Svg => {
            let draw = || svg::picture(analysis, optimized, &functions, &notes, &summary(";"));
            let picture = session.timed("layout", draw);
            session.note_widenings(layout::BUDGET, picture.over_budget);
            picture.text
        }
    })
}

fn functions(program: &Program, wanted: Option<&str>) -> Result<Vec<FunctionId>, String> {
    let name = |function: FunctionId| program.name(program.functions[function].name);
    let Some(wanted) = wanted else { return Ok(program.functions.indices().collect()) };
    let functions: Vec<FunctionId> =
        program.functions.indices().filter(|&function| name(function) == wanted).collect();
    if functions.is_empty() {
        let help = did_you_mean(wanted, program.functions.indices().map(name));
        let help = help.as_deref().unwrap_or("the query `function(f, name)` lists them");
        return Err(format!("there is no function `{wanted}`; {help}"));
    }
    Ok(functions)
}
