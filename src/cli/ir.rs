//! `ssalog ir`: prints a program's SSA form.

use std::path::PathBuf;

use super::console::{self, Outcome, Verdict, fail};
use super::session::{Session, Shared};
use crate::analysis::Analysis;
use crate::ir::{FunctionId, Program};
use crate::report::listing::{dot, listing};
use crate::source::did_you_mean;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A listing
    #[default]
    Text,
    /// The control-flow graph, for Graphviz
    Dot,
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
    #[command(flatten)]
    shared: Shared,
}

pub(super) fn run(args: &Args) -> Outcome {
    let session = Session::of_file(&args.shared, &args.file)?;
    let text = session.only(|_, analysis| draw(analysis, args))?.map_err(fail)?;
    console::print_text(&text)?;
    session.finish(Verdict::Clean)
}

fn draw(analysis: &Analysis<'_>, args: &Args) -> Result<String, String> {
    let functions = functions(&analysis.program, args.function.as_deref())?;
    let notes = |_| Vec::new();
    Ok(match args.format {
        Format::Text => listing(analysis, &functions, &notes),
        Format::Dot => dot(analysis, &functions, &notes),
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
