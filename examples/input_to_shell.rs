//! Extends ssalog's facts with an Ascent program: which shell commands depend on command-line input, and
//! in how few steps? The shortest distance is a lattice, which rule files cannot express.
//!
//!     cargo run --example input_to_shell -- corpus/samples

use ascent::{Dual, ascent};
use ssalog::{Analyzer, Error, Node};

ascent! {
    struct Distances;

    // Built-in relations, copied from ssalog.
    relation call_to(Node, String);
    relation argument(Node, i64, Node);
    relation depends(Node, Node);

    // The fewest steps of data dependence from an input to a value.
    lattice distance(Node, Node, Dual<u32>);
    distance(input, input, Dual(0)) <-- call_to(input, name), if name == "cli.String";
    distance(input, v, Dual(steps + 1)) <-- distance(input, on, ?Dual(steps)), depends(v, on);

    relation reaches(Node, Node, u32);
    reaches(shell, input, *steps) <--
        call_to(shell, name), if name == "exec.System",
        argument(shell, 0, command),
        distance(input, command, ?Dual(steps));
}

fn main() -> Result<(), Error> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "corpus/samples".to_owned());
    report(&path)?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn report(path: &str) -> Result<Vec<String>, Error> {
    let facts = Analyzer::new().path(path).analyze()?;
    facts.errors().iter().for_each(|error| eprintln!("{error}"));

    let mut program = Distances {
        call_to: facts.relation("call_to")?,
        argument: facts.relation("argument")?,
        depends: facts.relation("depends")?,
        ..Distances::default()
    };
    program.run();

    program.reaches.sort();
    let at = |node| facts.location(node).expect("the node came from these facts");
    let line = |&(shell, input, steps): &(Node, Node, u32)| {
        format!("{}: the command is {steps} steps from the input on line {}", at(shell), at(input).line)
    };
    Ok(program.reaches.iter().map(line).collect())
}

#[test]
fn only_the_command_built_from_input_is_reported() {
    let lines = report("corpus/samples").unwrap();
    assert_eq!(lines.len(), 1, "{lines:?}");
    assert!(lines[0].starts_with("corpus/samples/host_tools.yak:21:15: "), "{lines:?}");
    assert!(lines[0].ends_with("from the input on line 2"), "{lines:?}");
}
