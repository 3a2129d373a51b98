//! Generated programs on which a simple algorithm would be quadratic.
//!
//! In each, data from outside goes through the shape and on to a shell, so that taint tracking has to follow it.

pub struct Language {
    pub name: &'static str,
    pub extension: &'static str,
    /// The code around a body, which has the input in `x` and leaves its result in `y`.
    around: [&'static str; 2],
    /// What declares a variable.
    declare: &'static str,
    /// What makes a loop of a condition.
    repeat: &'static str,
    /// What ends a case of a switch.
    leave: &'static str,
}

pub const LANGUAGES: [&Language; 2] = [&JAVASCRIPT, &YAK];

const JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extension: "js",
    around: [
        "exports.handle = function (req) {\nlet x = req.query.x, y = '';\n",
        "require('child_process').exec(y);\n};\n",
    ],
    declare: "let",
    repeat: "while",
    leave: "; break",
};

const YAK: Language = Language {
    name: "Yak",
    extension: "yak",
    around: ["x = cli.String(\"x\"); y = \"\"\ncli.check()\n", "exec.System(y)~\n"],
    declare: "var",
    repeat: "for",
    leave: "",
};

/// The pattern `count` times over. `#` stands for the number of the copy, from 1, and `@` for the one before.
pub fn repeat(count: usize, pattern: &str) -> String {
    (1..=count).map(|n| pattern.replace('#', &n.to_string()).replace('@', &(n - 1).to_string())).collect()
}

/// The name of each shape, and its files, which have about so many lines in all.
pub fn shapes(language: &Language, lines: usize) -> Vec<(&'static str, Vec<String>)> {
    let Language { around: [start, end], declare, repeat: keyword, leave, .. } = language;
    let program = |body: String| format!("{start}{body}{end}");
    let nest = repeat(50, &format!("{keyword} (y < x + \"#\") {{\n")) + "y = y + x\n" + &"}\n".repeat(50);
    let straight = |lines: usize| repeat(lines, "y = y + x + \"#\"\n");
    let shared = repeat(lines / 3, &format!("{declare} s# = \"\"\n"));
    let bodies = [
        ("A long straight function", straight(lines)),
        ("A chain of branches", repeat(lines / 2, "if (x > \"#\") { y = y + x\n} else { y = x + y }\n")),
        ("Early exits", repeat(lines, "if (x == \"#\") { return # }\n") + "y = x\n"),
        ("Loops 50 deep", nest.repeat(lines / 100)),
        (
            "A huge switch",
            format!("switch (x) {{\n{}}}\n", repeat(lines, &format!("case \"k#\": y = x + \"#\"{leave}\n"))),
        ),
        (
            "One long `try`",
            format!("try {{\n{}}} catch {{ y = y + x }}\n", repeat(lines, "y = x + \"#\"; y.Trim()\n")),
        ),
        (
            "A long call chain",
            format!(
                "{declare} f0 = a => a\n{}y = f{lines}(x)\n",
                repeat(lines, &format!("{declare} f# = a => f@(a + \"#\")\n"))
            ),
        ),
        (
            "Closures over shared variables",
            format!(
                "{declare} s0 = x\n{shared}{}{}y = s{}\n",
                repeat(lines / 3, &format!("{declare} f# = () => {{ s# = s@ + s0 }}\n")),
                repeat(lines / 3, "f#()\n"),
                lines / 3
            ),
        ),
        (
            "One function called from everywhere",
            format!("{declare} same = a => a\n{}", repeat(lines, "y = same(y + x)\n")),
        ),
        (
            "A huge literal",
            format!("{declare} table = {{\n{}}}\ny = table[x][1]\n", repeat(lines, "\"k#\": [\"#\", x],\n")),
        ),
    ];
    let mut shapes: Vec<_> = bodies.into_iter().map(|(name, body)| (name, vec![program(body)])).collect();
    shapes.push(("More files", vec![program(straight(18)); lines / 20]));
    // Yak has no imports, and each file of a chain of includes would be a program of its own.
    if language.extension == "js" {
        let link = |n: usize| {
            format!("const next = require('./{n}');\nexports.pass = a => {{\nreturn next.pass(a);\n}};\n")
        };
        let mut files = vec![program("y = require('./1').pass(x)\n".to_owned())];
        files.extend((2..lines / 4).map(link).chain(["exports.pass = a => a;\n".to_owned()]));
        shapes.push(("A long chain of imports", files));
    }
    shapes
}
