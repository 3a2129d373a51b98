//! Valid texts and their trees.

use pretty_assertions::assert_eq;

use super::super::ast::{ExprKind, StmtKind};
use super::{parsed, reports, trees};

const NUMBERS_AND_CHARACTERS: &[(&str, &str)] = &[
    ("0; 12; 0x1F; 0XfF; 0b101; 0o17; 0O17; 017; 00", "0; 12; 31; 255; 5; 15; 15; 15; 0"),
    ("9223372036854775807; 1.5; 0.25; .5", "9223372036854775807; 1.5; 0.25; 0.5"),
    ("1in a; 2not in a; 1.abs", "(1 In a); (2 NotIn a); 1.abs"),
    (
        r#"'a'; '\n'; '中'; '\x41'; '\u4e2d'; '\''; '"'; '\xff'"#,
        "#97; #10; #20013; #65; #20013; #39; #34; #65533",
    ),
    ("true; false; nil; undefined; (); _", "true; false; nil; nil; nil; _"),
];

const STRINGS: &[(&str, &str)] = &[
    (r#""a b"; ""; ''; 'ab'; '中文'; "// #""#, "<a b>; <>; <>; <ab>; <中文>; <// #>"),
    (r#""\a\b\f\n\r\t\v\\\'\"\`""#, "<\x07\x08\x0c\n\r\t\x0b\\'\"`>"),
    (r#""\x41\u4e2d\U0001F600\012"; "\xff""#, "<A中😀\n>; [ff]"),
    (r"'\012'; '\U00000041'", "<\n>; <A>"),
    ("`a\\n\n\"${b}`", "<a\\n\n\"${b}>"),
    (r#"b"a\x00"; b'ab'; b`\n`; 0h4869"#, "b<a\0>; b<ab>; b<\\n>; b<Hi>"),
    (r#"x"{{i(1-2)}}\t"; r"\d\"\n"; r'\d+'"#, "x<{{i(1-2)}}\t>; <\\d\\\"\\n>; <\\d+>"),
    (r#"a in"b""#, "(a In <b>)"),
    (r#"f"a${b}c${d + 1}"; f''; f'z'"#, "(template <a> b <c> (d Add 1)); (template); (template <z>)"),
    (r#"f"\${a} {\n}""#, "(template <${a} {\n}>)"),
    (r#"f"${g("}")}${f"<${f'${a}'}>"}""#, "(template (call g <}>) (template <<> (template a) <>>))"),
    ("f`a\n\\n\\r\\t\\`${b}`", "(template <a\n\\n\\r\t`> b)"),
    (r"f`\\n\\t`", "(template <\\\n\\t>)"),
    ("if a { f\"${g(\n1)}\" }", "(if a {(template (call g 1))})"),
    ("<<<A\n${x}\\n\n A\nAB\nA + 1", "(<${x}\\n\n A\nAB> Add 1)"),
    ("<<<A\r\nx\nA\r\nA", "<x\nA>"),
    ("<<<完\n\n完; <<<A\nA\nA", "<>; <A>"),
];

const PRECEDENCE: &[(&str, &str)] = &[
    ("2 * 3 << 1", "(2 Mul (3 ShiftLeft 1))"),
    ("a | b & c ^ d &^ e >> f", "(a BitOr b BitAnd c BitXor d BitClear e ShiftRight f)"),
    ("a - b * c / d % e + f", "(a Sub (b Mul c Div d Rem e) Add f)"),
    ("a * b + c < d", "(((a Mul b) Add c) Less d)"),
    (
        "a == b != c <> d <= e >= f > g",
        "(a Equal b NotEqual c NotEqual d LessEqual e GreaterEqual f Greater g)",
    ),
    ("a == b in c not in d", "((a Equal b) In c NotIn d)"),
    ("a || b && c in d || e", "(a Or (b And (c In d)) Or e)"),
    ("!k in m", "((Not k) In m)"),
    ("-a.b(c) << ^+d", "((Negate (call a.b c)) ShiftLeft (Complement (Plus d)))"),
    ("p ? 1 : q ? 2 : 3", "(? (? p 1 q) 2 3)"),
    ("p || q ? a ? b : c : d || e", "(? (p Or q) (? a b c) (d Or e))"),
    ("c <- p ? a : b; n<-1; v = <-c + 1", "(c Send (? p a b)); (n Send 1); v = ((Receive c) Add 1)"),
    ("(a + b) * c; a - (b - c)", "((a Add b) Mul c); (a Sub (b Sub c))"),
];

const OPERANDS: &[(&str, &str)] = &[
    ("a.b.$c[d](e, f...)~.g", "(call (index a.b.$c d) e f ... ~).g"),
    ("a[1:]; a[:2]; a[1:2:3]; a[::4]", "(slice a 1 _ _); (slice a _ 2 _); (slice a 1 2 3); (slice a _ _ 4)"),
    ("a[p ? b : c : d]", "(slice a (? p b c) d _)"),
    ("[]; [1, 2,]; [][0]; [[]]", "(list); (list 1 2); (index (list) 0); (list (list))"),
    ("[]int{1}; [][]byte{}; []uint8{1}", "(list List(Int) 1); (list List(Bytes)); (list Bytes 1)"),
    ("m = {k: 1, 2: {},}", "m = (map k:1 2:(map))"),
    ("map[string]any{k: 1}", "(map Map(String, Any) k:1)"),
    (
        "uint8; uint64; double; omap; interface{}; chan bool; var",
        "Byte; Int; Float; OrderedMap; Any; Channel(Bool); Any",
    ),
    ("int(s); []byte(s)[0]; float()", "(cast Int s); (index (cast Bytes s) 0); (cast Float _)"),
    ("var(e); any(e); int(a, b); int(a)~", "(cast Any e); (cast Any e); (call Int a b); (call Int a ~)"),
    ("make([]int, 1, 2,); make(chan any)", "(make List(Int) 1 2); (make Channel(Any))"),
    ("panic(e); recover()", "(panic e); (recover)"),
    (
        "error.type(len, import, interface, float32, rune, while)",
        "(call error.type len import interface float32 rune while)",
    ),
];

const FUNCTIONS: &[(&str, &str)] = &[
    ("func(p, q) { p }; fn g() {}", "(func [p q] {p}); (func g [] {})"),
    ("def(p, r...) {}; function(r int...,) {}", "(func [p r...] {}); (func [r...] {})"),
    ("v = func { return 1 } + 2", "v = ((run [] {(return 1)}) Add 2)"),
    ("func(p []int, q error) (int, error) {}; func() []byte {}", "(func [p q] {}); (func [] {})"),
    ("func() {}(); () => {}()", "(call (func [] {})); (call (func [] {}))"),
    ("p => q => p + q ? 1 : 2", "(func [p] (func [q] (? (p Add q) 1 2)))"),
    ("g((p int, r...) => p, 1)", "(call g (func [p r...] p) 1)"),
    (
        "p => {}; p => {k: p}; p => { k ? p : 1 }",
        "(func [p] {}); (func [p] (map k:p)); (func [p] {(? k p 1)})",
    ),
];

const STATEMENTS: &[(&str, &str)] = &[
    ("", ""),
    ("#!yak\n;; // a\n/* b */", ""),
    ("a, b.c = 1, 2; d := 3; e[0]++; f--", "a b.c = 1 2; d := 3; (index e 0) Add 1; f Sub 1"),
    ("a += 1; a -= 1; a *= 1; a /= 1; a %= 1", "a Add= 1; a Sub= 1; a Mul= 1; a Div= 1; a Rem= 1"),
    ("a <<= 1; a >>= 1; a &^= 1", "a ShiftLeft= 1; a ShiftRight= 1; a BitClear= 1"),
    ("a &= 1; a |= 1; a ^= 1", "a BitAnd= 1; a BitOr= 1; a BitXor= 1"),
    ("var p, q; any r = 1; var s, t := u", "(var p q); r := 1; s t := u"),
    ("1 = 2; f()++; string = 1", "1 = 2; (call f) Add 1; String = 1"),
    (
        "{}; {k: 1}.k; { a }; {;}; { {k: 1} }; { p ? a : b }",
        "(map); (map k:1).k; {a}; {}; {(map k:1)}; {(? p a b)}",
    ),
    ("{\n p ? a : b: 1 }", "(map (? p a b):1)"),
    (
        "if a {} elif b { c } else if d := 1; d {} elif e {} else { f }",
        "(if a {} b {c} [d := 1] d {} e {} {f})",
    ),
    ("if var a = 1; a {} b; if g(); a {}", "(if [a := 1] a {}); b; (if [(call g)] a {})"),
    (
        "for {} a; for a { break }; for ;; { continue }",
        "(for _; _; _ {}); a; (for _; a; _ {break}); (for _; _; _ {continue})",
    ),
    ("for i := 0; i < n; i++ {}", "(for i := 0; (i Less n); i Add 1 {})"),
    ("for (i, j = 0, 1; ; g()) {}; for (;;) {}", "(for i j = 0 1; _; (call g) {}); (for _; _; _ {})"),
    ("for k, v := range m {}; for k = range m {}", "(for k v Range m {}); (for k Range m {})"),
    (
        "for range 3 {}; for in a {}; for a.b, c in d in e {}",
        "(for Range 3 {}); (for In a {}); (for a.b c In (d In e) {})",
    ),
    ("for (v in a) {}; for v not in a {}", "(for _; (v In a); _ {}); (for _; (v NotIn a); _ {})"),
    ("for v in a && b; c; {}", "(for ((v In a) And b); c; _ {})"),
    (
        "for p ? v in a : b {}; for b = v in a; b; {}",
        "(for _; (? p (v In a) b); _ {}); (for b = (v In a); b; _ {})",
    ),
    (
        "for v in []int{1} { v }; for k in {k: 1} {}",
        "(for v In (list List(Int) 1) {v}); (for k In (map k:1) {})",
    ),
    ("if t == []int { a }; if b {}", "(if (t Equal List(Int)) {a}); (if b {})"),
    ("if t == []int {} else {}", "(if (t Equal List(Int)) {} {})"),
    ("if a = []int{}; a { b = []int{} }", "(if [a = (list List(Int))] a {b = (list List(Int))})"),
    ("if func { a } {}; if {} {}", "(if (run [] {a}) {}); (if (map) {})"),
    (
        "switch a { case 1, 2,: b; fallthrough\ncase 3: default: c }",
        "(switch a 1 2 {b; fallthrough} 3 {} {c})",
    ),
    ("switch { case p ? a : b: if c {} case d: }", "(switch _ (? p a b) {(if c {})} d {})"),
    ("try { a } catch {}; try {} catch e { b } finally { c }", "(try {a} _ {}); (try {} e {b} {c})"),
    ("return; return a, b; return {}", "(return); (return a b); (return (map))"),
    (
        "defer recover(); go func {}; assert a; assert (a), b",
        "(defer (recover)); (go (run [] {})); (assert a); (assert a b)",
    ),
    (r#"include "lib\a.yak"; include `b.yak`"#, r"(include lib\a.yak); (include b.yak)"),
];

const LINE_BREAKS: &[(&str, &str)] = &[
    ("p = 1 /* c */ + 2", "p = 1; (Plus 2)"),
    ("a\n(b)\n[c]\r\nd // e\rf", "a; b; (list c); d; f"),
    ("return\na", "(return); a"),
    ("a + // c\n\n b &&\n c ==\n d |\n e", "((a Add b) And (c Equal (d BitOr e)))"),
    ("p ?\n a\n :\n b", "(? p a b)"),
    ("a\n,\nb = 1\n,\n2", "a b = 1 2"),
    ("a = 1,\nb = 2,\nc,\nd++", "a = 1; b = 2 c; d Add 1"),
    (
        "a = 1,\nvar b\nreturn 1,\n{ c }\nreturn 2,\nbreak",
        "a = 1; (var b); (return 1); {c}; (return 2); break",
    ),
    ("switch a {\n// c\ncase 1,\n2: b = 3\n}", "(switch a 1 2 {b = 3})"),
    ("g(\na\n,\nb...\n,\n)", "(call g a b ...)"),
    ("(\na\n); (\n); int(\na\n); int(\n); panic(\na\n)", "a; nil; (cast Int a); (cast Int _); (panic a)"),
    ("[\n1,\n2\n]; [\n]; {\nk: 1,\n}; {\n}", "(list 1 2); (list); (map k:1); (map)"),
    ("make(\n[]int,\n1)", "(make List(Int) 1)"),
    ("func(\np\nint\n,\nq\n)\n(\nint\n,\nerror\n)\n{}", "(func [p q] {})"),
];

pub(super) const SAMPLES: [&[(&str, &str)]; 7] =
    [NUMBERS_AND_CHARACTERS, STRINGS, PRECEDENCE, OPERANDS, FUNCTIONS, STATEMENTS, LINE_BREAKS];

#[test]
fn numbers_and_characters() {
    trees(NUMBERS_AND_CHARACTERS);
}

#[test]
fn strings() {
    trees(STRINGS);
}

#[test]
fn precedence() {
    trees(PRECEDENCE);
}

#[test]
fn operands() {
    trees(OPERANDS);
}

#[test]
fn functions() {
    trees(FUNCTIONS);
}

#[test]
fn statements() {
    trees(STATEMENTS);
}

#[test]
fn line_breaks_where_allowed() {
    trees(LINE_BREAKS);
}

#[test]
fn line_breaks_elsewhere_are_errors() {
    let expressions =
        "(a¶+ b) | a in¶b | a not¶in b | c <-¶v | !¶a | (p¶? a : b) | a¶.b | a.¶b | a[¶0] | a[0¶]";
    let lists =
        "g(¶) | func(¶) {} | [1¶, 2] | m = {k¶: 1} | {k:¶1} | {k: 1¶, j: 2} | make(int¶) | recover(¶)";
    let statements = "a =¶1 | a :=¶1 | a +=¶1 | p =>¶1 | var a,¶b | assert a,¶b | func¶{} | defer¶g()";
    let bodies = "if a¶{} | for a¶{} | for¶{} | switch a¶{ default: } | try¶{} catch {} | try {} catch¶{}";
    let keywords = "if a {}¶else {} | if a {}¶elif b {} | try {}¶catch {} | try {} catch {}¶finally {}";
    for text in [expressions, lists, statements, bodies, keywords].iter().flat_map(|group| group.split(" | "))
    {
        assert_eq!(reports(&text.replace('¶', " ")), [""; 0], "{text}");
        for gap in ["\n", " // c\n", " /* c */ "] {
            let reports = reports(&text.replace('¶', gap));
            assert_eq!(reports.len(), 1, "{text} with {gap:?}: {reports:?}");
        }
    }
}

#[test]
fn spans_keep_parentheses_balanced() {
    let text = "((a + b) * (c) / (d).e)";
    let (parsed, _) = parsed(text);
    let StmtKind::Expr(product) = &parsed.statements[0].kind else { panic!("an expression") };
    let ExprKind::Binary { first, rest } = &product.kind else { panic!("a run of operators") };
    let spans = [parsed.statements[0].span, product.span, first.span, rest[0].span, rest[1].operand.span];
    assert_eq!(
        spans.map(|span| &text[span.range()]),
        [text, "(a + b) * (c) / (d).e", "a + b", "(a + b) * (c)", "(d).e"]
    );
}
