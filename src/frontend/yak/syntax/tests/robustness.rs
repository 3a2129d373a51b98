//! Long, deep and damaged texts.

use pretty_assertions::assert_eq;

use super::super::ast::{Expr, ExprKind, StmtKind};
use super::grammar::SAMPLES;
use super::{NESTING, parsed, reports};

/// Constructs that nest, as the text before and after what they hold.
const NESTS: [(&str, &str); 18] = [
    ("(", ")"),
    ("[", "]"),
    ("{k: ", "}"),
    ("{", "}"),
    ("g(", ")"),
    ("int(", ")"),
    ("!", ""),
    ("p => ", ""),
    ("(p) => {", "}"),
    ("func() { return ", "}"),
    ("if p {", "}"),
    ("switch { case p: ", "}"),
    ("f\"${", "}\""),
    ("p ? ", " : q"),
    ("", " ? p : q"),
    ("", ".b"),
    ("", "()"),
    ("for p in func {", "}; ; {}"),
];

fn nest((before, after): (&str, &str), times: usize) -> String {
    format!("{}a{}", before.repeat(times), after.repeat(times))
}

#[test]
fn nesting_within_the_limit_parses_without_backtracking() {
    for construct in NESTS {
        assert_eq!(reports(&nest(construct, NESTING / 3 - 1)), [""; 0], "{construct:?}");
    }
}

#[test]
fn nesting_beyond_the_limit_is_one_error_that_names_it() {
    let deep = NESTS.iter().map(|&construct| nest(construct, 10_000));
    for text in deep.chain(["(".repeat(10_000), "[]".repeat(10_000) + "int"]) {
        assert!(parsed(&text).0.too_deep, "{}", &text[..30]);
        let reports = reports(&text);
        assert_eq!(reports.len(), 1, "{reports:?}");
        assert!(reports[0].contains("limit of 100 levels") && reports[0].contains("--max-nesting"));
    }
}

#[test]
fn the_limit_bounds_the_height_of_the_tree() {
    let chain = |length| ".b".repeat(length);
    assert!(!parsed(&format!("a{}", chain(NESTING - 1))).0.too_deep);
    assert!(parsed(&format!("a{}", chain(NESTING))).0.too_deep);
    assert!(parsed(&format!("g(a{0}){0}", chain(NESTING / 2))).0.too_deep);
    assert!(parsed(&format!("func {{ a{0}; b }}{0}", chain(NESTING / 2))).0.too_deep);
    assert!(!parsed(&format!("g(a{0}, a{0}) + a{0}", chain(NESTING - 5))).0.too_deep);
}

#[test]
fn long_runs_are_flat() {
    let (sum, _) = parsed(&format!("a{}", " + b * c".repeat(100_000)));
    let StmtKind::Expr(Expr { kind: ExprKind::Binary { rest, .. }, .. }) = &sum.statements[0].kind else {
        panic!("a sum")
    };
    assert_eq!(rest.len(), 100_000);
    let (chain, _) = parsed(&format!("if a {{}}{}", " else if b {}".repeat(5_000)));
    assert!(matches!(&chain.statements[0].kind, StmtKind::If { arms, .. } if arms.len() == 5_001));
}

#[test]
fn damaged_texts_yield_sound_spans_and_are_never_dropped_in_silence() {
    const PIECES: &str =
        "( ) [ ] { } \" ' ` f\" ${ $ \\ \\x <<<A \nA \n \r , ; : ? . ... => = in for case 中 /* 0 \0";
    let pieces: Vec<_> = PIECES.split(' ').collect();
    let samples: Vec<_> = SAMPLES.concat().into_iter().map(|(text, _)| text).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut rejected = 0;
    for _ in 0..10_000 {
        let mut text = [(); 2].map(|()| samples[random.usize(..samples.len())]).join("\n");
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..3));
            text.replace_range(
                start..end,
                if random.bool() { pieces[random.usize(..pieces.len())] } else { "" },
            );
        }
        text.push_str("\nlast");
        let (parsed, tree) = parsed(&text);
        for diagnostic in &parsed.diagnostics {
            let mut spans = diagnostic.labels.iter().map(|(span, _)| *span).chain([diagnostic.span]);
            assert!(spans.all(|span| text.get(span.range()).is_some()), "{text:?}");
        }
        let has_error = parsed.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
        assert!(has_error || tree.contains("last"), "{text:?}");
        rejected += usize::from(has_error);
    }
    assert!((2_000..9_500).contains(&rejected), "{rejected} of the texts were rejected");
}
