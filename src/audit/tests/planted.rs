//! The audit must fail when a false fact of each kind is planted among the true ones.

use std::rc::Rc;

use super::{OPTIONS, lower};
use crate::analysis::values::Invariant;
use crate::analysis::{Analysis, Behaviour, Kinds, Tree, analyze};
use crate::audit::claims::Claims;
use crate::audit::{Auditor, Kind};
use crate::ir::{BinaryOp, BlockId, Constant, Op, Program, ValueId};
use crate::models::{Models, Type};

const SCRIPT: &str = r#"
count = 0
box = {"n": 1}
xs = [10, 20]
bump = func(step) {
    count = count + step
    box.n = count
    return box
}
maybe = func(flag) {
    if flag { count = 9 }
}
outside(func() { return 1 })
for i := 0; i < 3; i++ {
    if i > 0 {
        println(i * 7, i - 5)
    } else {
        println(bump(2).n, xs[i - 1])
    }
}
maybe(false)
println(count, box.n)
"#;

/// The last instruction that is written as `text` and passes the test.
fn find(program: &Program, text: &str, test: impl Fn(Op) -> bool) -> ValueId {
    let wanted = |&value: &ValueId| {
        test(program.values[value].op) && program.sources.text(program.values[value].span) == text
    };
    program.values.indices().rfind(wanted).unwrap_or_else(|| panic!("no instruction is `{text}`"))
}

fn operation(program: &Program, text: &str) -> ValueId {
    find(program, text, |op| matches!(op, Op::Binary(_) | Op::Get(_) | Op::Call(_)))
}

fn block_of(program: &Program, text: &str) -> BlockId {
    program.values[operation(program, text)].block
}

fn reparented(tree: &Tree, program: &Program, child: BlockId, parent: BlockId) -> Tree {
    let parents =
        program.blocks.indices().map(|block| if block == child { Some(parent) } else { tree.parent(block) });
    Tree::from_parents(parents.collect())
}

fn violated(
    change: impl FnOnce(&mut Analysis),
    tamper: impl FnOnce(&mut Claims, Option<&mut Program>),
) -> Vec<Kind> {
    let models = Models::yak();
    let lowered = lower(SCRIPT, &models).unwrap();
    let mut analysis = analyze(lowered.clone(), &models, &[]);
    change(&mut analysis);
    let options = OPTIONS;
    let mut auditor = Auditor::new(&lowered, &options);
    auditor.examine(&analysis, tamper);
    auditor.finish().violations.iter().map(|violation| violation.kind).collect()
}

/// Plants a fact of this kind: the nth of its forms, if it has that many.
fn plant(kind: Kind, form: usize, claims: &mut Claims) -> Option<()> {
    let program = claims.program;
    let [product, difference, index] = ["i * 7", "i - 5", "xs[i - 1]"].map(|text| operation(program, text));
    let [then, otherwise, header, last] =
        ["i * 7", "bump(2)", "i < 3", "maybe(false)"].map(|text| block_of(program, text));
    let (call, bump) =
        (operation(program, "bump(2)"), program.function_of(operation(program, "count + step")));
    match (kind, form) {
        (Kind::Dominates, 0) => claims.dominators = reparented(&claims.dominators, program, otherwise, then),
        (Kind::PostDominates, 0) => {
            claims.post_dominators = reparented(&claims.post_dominators, program, then, otherwise)
        }
        (Kind::ControlDepends, 0) => claims.controls[skipped(program)].clear(),
        (Kind::InLoop, 0) => claims.loops[then].clear(),
        (Kind::InLoop, 1) => claims.loops[then].push(last),
        (Kind::Calls, 0) => claims.calls.retain(|&(site, _)| site != call),
        (Kind::Calls, 1) => claims.unknown_callees.clear(),
        (Kind::Escapes, 0) => claims.escapes.clear(),
        (Kind::FreeValue, 0) => claims.free_value = Box::new(|_| false),
        (Kind::Writes, 0) => claims.writes = Box::new(|_| false),
        (Kind::Pure, 0) => claims.pure.extend([bump]),
        (Kind::Behaviour, 0) => claims.behaviours[call] -= Behaviour::WRITES_HEAP,
        (Kind::Behaviour, 1) => claims.function_behaviours[bump] -= Behaviour::WRITES_VARIABLES,
        (Kind::MayWrite, 0) => claims.may_write = Box::new(move |(writer, ..)| writer != call),
        (Kind::MayAlias, 0) => claims.may_alias = Box::new(|_| false),
        (Kind::Type, 0) => claims.kinds[product] = Kinds::FLOAT,
        (Kind::Type, 1) => {
            claims.types[call] = Some(Rc::new((String::new(), Type::parse("map[string]string"))))
        }
        (Kind::Constant, 0) => claims.constants[product] = Some(Constant::Int(7)),
        (Kind::ValueNumber, 0) => claims.numbers[difference] = claims.numbers[product],
        (Kind::EqualAt, 0) => claims.equal_at = Box::new(|_| true),
        (Kind::RangeAt, 0) => claims.range_at = Box::new(|_| Some((0, 1))),
        (Kind::Shape, 0) => claims.never_nil.extend([operation(program, "maybe(false)")]),
        (Kind::Shape, 1) => claims.lengths.extend([(program.values[index].operands[0], 3)]),
        (Kind::Redundant, 0) => claims.opportunities.redundant.push((difference, product)),
        (Kind::LoopInvariant, 0) => {
            claims.opportunities.invariants.push(Invariant { value: product, header, hoistable: false })
        }
        (Kind::Decided, 0) => {
            claims.opportunities.decided = vec![(program.blocks[header].terminator(), true)]
        }
        (Kind::Unreachable, 0) => claims.opportunities.unreachable = vec![then],
        (Kind::InBounds, 0) => claims.opportunities.in_bounds = vec![index],
        (Kind::Slice, 0) => {
            // Slices that stop at each function's edge.
            let whole = std::mem::replace(&mut claims.slice, Box::new(|_| Rc::default()));
            claims.slice = Box::new(move |criterion| {
                let is_near = |&value: &ValueId| program.function_of(value) == program.function_of(criterion);
                Rc::new(whole(criterion).iter().copied().filter(is_near).collect())
            });
        }
        _ => return None,
    }
    Some(())
}

/// The block of `count = 9`, which never runs.
fn skipped(program: &Program) -> BlockId {
    program.values[find(program, "9", |op| matches!(op, Op::Constant(_)))].block
}

#[test]
fn the_true_facts_pass() {
    assert_eq!(violated(|_| {}, |_, _| {}), []);
}

#[test]
fn a_false_fact_of_each_kind_is_caught() {
    // These are properties of a program, which the tests below change.
    let of_programs = [Kind::Ssa, Kind::Binding, Kind::SideEffect, Kind::Optimized];
    for &kind in Kind::ALL.iter().filter(|kind| !of_programs.contains(kind)) {
        for form in 0.. {
            let mut planted = None;
            let found = violated(|_| {}, |claims, _| planted = plant(kind, form, claims));
            if planted.is_none() && form > 0 {
                break;
            }
            assert!(found.contains(&kind), "form {form} of a false {kind:?} gave {found:?}");
        }
    }
}

fn first_zero(program: &Program) -> ValueId {
    program.values.indices().find(|&value| program.literal(value) == Some(&Constant::Int(0))).unwrap()
}

#[test]
fn a_use_of_a_stale_value_is_caught() {
    let change = |analysis: &mut Analysis| {
        let (print, stale) =
            (operation(&analysis.program, "println(count, box.n)"), first_zero(&analysis.program));
        analysis.program.values[print].operands[1] = stale;
    };
    assert!(violated(change, |_, _| {}).contains(&Kind::Ssa));
}

#[test]
fn a_stale_binding_is_caught() {
    let change = |analysis: &mut Analysis| {
        let program = &mut analysis.program;
        let (call, stale) = (operation(program, "maybe(false)"), first_zero(program));
        let count =
            program.variables.position(|variable| variable.name == program.names.get("count")).unwrap();
        program.values[call].bindings = [(count, stale)].into();
    };
    assert!(violated(change, |_, _| {}).contains(&Kind::Binding));
}

#[test]
fn a_possible_write_that_is_called_certain_is_caught() {
    let change = |analysis: &mut Analysis| {
        let effect = find(&analysis.program, "maybe(false)", |op| matches!(op, Op::SideEffect(_)));
        analysis.program.values[effect].operands.truncate(1);
    };
    assert!(violated(change, |_, _| {}).contains(&Kind::SideEffect));
}

#[test]
fn an_optimised_program_that_prints_or_fails_differently_is_caught() {
    for wrong in [BinaryOp::Add, BinaryOp::In] {
        let tamper = |_: &mut Claims, optimized: Option<&mut Program>| {
            let optimized = optimized.unwrap();
            let product = operation(optimized, "i * 7");
            optimized.values[product].op = Op::Binary(wrong);
        };
        assert_eq!(violated(|_| {}, tamper), [Kind::Optimized]);
    }
}
