//! Known patterns, random ones against brute force, and the limits.

use itertools::{Itertools, iproduct};

use super::Growth::{Exponential, Polynomial};
use super::*;

const STEP_LIMIT: usize = 300_000;

/// Lends a function that gives whether a text matches, and in how many steps.
fn with_matcher<T>(
    pattern: &str,
    flags: &str,
    test: impl FnOnce(&mut dyn FnMut(&str) -> (bool, usize)) -> T,
) -> T {
    let budget = Budget(Cell::new(MAX_WORK));
    let pattern = syntax::parse(pattern, flags, &budget).unwrap();
    let alphabet = Alphabet::new(&pattern, &budget).unwrap();
    let mut matcher = Matcher::new(&pattern, &alphabet);
    let letter = |character| alphabet.characters.iter().position(|&it| it == character).unwrap_or(0) as u8;
    test(&mut |text| matcher.run(&text.chars().map(letter).collect_vec(), STEP_LIMIT))
}

/// The worst growth, after checking each witness on other pump counts than those that confirmed it.
fn verdict(pattern: &str, flags: &str) -> Option<Growth> {
    let blowups = analyse(pattern, flags);
    for it in &blowups {
        let (few, many, factor) = if it.growth == Exponential { (12, 18, 30) } else { (30, 120, 7) };
        let [few, many] = with_matcher(pattern, flags, |run| {
            [few, many].map(|n| run(&format!("{}{}{}", it.prefix, it.pump.repeat(n), it.suffix)).1)
        });
        assert!(many == STEP_LIMIT || many >= factor * few, "/{pattern}/{flags}: {few}, {many}, {it:?}");
    }
    blowups.first().map(|it| it.growth)
}

/// The literals are separated by two spaces or a line break.
fn expect(growth: Option<Growth>, literals: &str) {
    let literals = literals.lines().flat_map(|it| it.split("  ")).filter(|it| !it.is_empty());
    let wrong =
        literals.filter(|it| it[1..].rsplit_once('/').is_none_or(|(it, flags)| verdict(it, flags) != growth));
    assert_eq!(wrong.collect_vec(), [""; 0], "expected {growth:?}");
}

#[test]
fn exponential_patterns() {
    expect(
        Some(Exponential),
        r#"/(a*)*b/  /(a+)+$/  /^(a|a)*$/  /(\w+\s?)*$/  /^(a|aa)+$/  /^(a+?)+?$/  /^(a|b|ab)*c/  /^(?:(a?)+b)*$/
        /^(a|A)*$/i  /^(.|\n)*x/s  /^(a$\n|a\n)*b/m  /^(\p{L}|é)+$/u  /^([\w--\d]|a)+$/v  /(a+)+b/y  /^(?i:a|A)*$/
        /^(\w+\b-?|-)*$/  /^(?=(a+)+b)/  /^(?=.*x)(a+)+$/  /(?<=key)(a+)+$/  /^(x)(a|a)*\1/  /^(a+)+(?!b|$)c/
        /^(a{1,20})+$/  /^(a{10,20})+$/  /^(a|a){1,1000}$/  /^(a|a){40}$/  /^(a+)+.{0,3}$/  /^(a|a)*.*$/
        /^(?:(a|a)*b|.*)/  /"(\\.|[^"])*"/  /^(\w+)+a/  /^(\d+,?)+$/  /((((((a*)*)*)*)*)*)*$/"#,
    );
}

#[test]
fn polynomial_patterns() {
    expect(
        Some(Polynomial),
        r"/\s+$/  /a*b/  / *, */  /^\s+|\s+$/g  /^\d*\.?\d+$/  /<!--.*?-->/  /^\s*x/m  /\s{1,1000}$/  /(?=.*\d)x/
        /^(?:a*b|a)*/  /^(ab)*a(ba)*$/  /a*a*b/y  /(['x]).*?y\1/  /\B\w+!/  /^(\w+\s?){1,20}$/  /^(a*)\1b/
        /^\s*\s*\s*\s*\s*$/  /(?<=a+)b/  /[\u0600-\u06ff]+x/i  /😀+$/u  /[ab]{1,12}b+$/",
    );
}

#[test]
fn safe_patterns_and_fixed_forms() {
    expect(
        None,
        r#"/(a+)+/  /^(a|a)*/  /\s+/  /^a+$/  /^\w+(\s\w+)*$/  /^(a|A)*$/  /^(.|\n)*x/  /^(a$\n|a\n)*b/  /a*b/y
        /^(\w+\b ?)*$/  /^(?:(?=(a+))\1)+$/  /^(?:(?!b)\w|b)*$/  /(?<!\s)\s+$/  /\b\w+!/  /^\s*x/  /^(a|a)*.*$/s
        /\s{1,20}$/  / {0,256}, {0,256}/  /(ab){1,100}$/  /a{200,}/  /a{1000}/  /^(\d+|\d*\.\d+)$/  /^(a?)*$/
        /.*|(a|a)*b/  /^"(\\.|[^"\\])*"/  /^(\d+,)*\d+$/  /(?<!a)a+b|a{1,100}c/  /(a+)+(/  /(a+)+$/uv"#,
    );
}

#[test]
fn growth_that_stops_is_no_witness() {
    // This matches once there are a few pumps of "Ba", so the witness has to be another.
    let blowups = analyse(r"(B*\w\w*|\n.?a+?)*?\1{2,}[^a]{1,3}", "y");
    assert_eq!(blowups[0].growth, Exponential);
    assert_ne!([&blowups[0].prefix, &blowups[0].pump, &blowups[0].suffix], ["a", "Ba", "a"]);
}

#[test]
fn blames_the_repetition_with_a_readable_witness() {
    let describe = |pattern: &str| {
        let text = |it: &Blowup| pattern[it.start as usize..it.end as usize].to_owned();
        analyse(pattern, "")
            .iter()
            .map(|it| [&text(it), &it.prefix, &it.pump, &it.suffix].iter().join("|"))
            .collect_vec()
    };
    assert_eq!(describe(r"^é(?:x(\d+)+y)*$"), [r"(\d+)+|éx0|0|"]);
    assert_eq!(describe(r"^\s+|\s+$"), [r"\s+|a| |a"]);
    assert_eq!(describe(r"^(a+)+b\d*\d+$"), ["(a+)+|a|a|", r"\d+|ab0|0|a"]);
}

#[test]
fn matcher_follows_javascript() {
    for (pattern, found, not_found) in [
        (r"^(?:(a)|b)*\1$", "ab", "ba"),
        (r"^(?=(a+?))\1b", "ab", "aab"),
        (r"(?<=\1(a|b))c", "aac", "abc"),
        (r"^(?!(a)b)\1a", "aa", "ab"),
        (r"^(?<x>a|b){2,3}\k<x>$", "abb", "aaaaa"),
        (r"^(?:a?){2}b", "b", "aaab"),
    ] {
        assert!(with_matcher(pattern, "", |run| run(found).0 && !run(not_found).0), "{pattern}");
    }
}

fn random_pattern(random: &mut fastrand::Rng, depth: usize) -> String {
    let term = |random: &mut fastrand::Rng| {
        let atom = match random.usize(..if depth == 0 { 7 } else { 10 }) {
            0 => return random.choice(["^", "$", r"\b"]).unwrap().to_owned(),
            1..7 => random.choice(["a", "a", "b", "[ab]", "[^a]"]).unwrap().to_owned(),
            7 => format!("({}|{})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
            _ => format!("({})", random_pattern(random, depth - 1)),
        };
        atom + random.choice(["", "", "", "*", "+", "?", "*?", "{1,2}"]).unwrap()
    };
    (0..random.usize(1..4)).map(|_| term(random)).collect()
}

/// The worst growth over all short prefixes, pumps and suffixes.
fn brute_force(pattern: &str) -> Option<Growth> {
    with_matcher(pattern, "", |run| {
        let mut worst = None;
        for (prefix, pump, suffix) in
            iproduct!(["", "a", "b", "!"], ["a", "b", "!", "ab", "a!"], ["", "a", "b", "!"])
        {
            let mut steps = |n| run(&format!("{prefix}{}{suffix}", pump.repeat(n))).1;
            let (few, many) = (steps(8), steps(16));
            if many == STEP_LIMIT && few < 10_000 || many > 200 * few {
                return Some(Exponential);
            }
            if worst.is_none() && 2 * many > 5 * few && steps(96) > 3 * steps(48) {
                worst = Some(Polynomial);
            }
        }
        worst
    })
}

/// Brute force cannot tell a high degree from an exponent, nor find long witnesses, which `verdict` checks.
#[test]
fn finds_what_brute_force_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut slow, mut missed) = (0, Vec::new());
    for _ in 0..300 {
        let pattern = random_pattern(&mut random, 1);
        let (found, expected) = (verdict(&pattern, ""), brute_force(&pattern));
        slow += usize::from(expected.is_some());
        missed.extend(
            (expected.is_some() && found != expected && found != Some(Exponential)).then_some(pattern),
        );
    }
    assert!(slow > 40 && missed.is_empty(), "of {slow}: {missed:?}");
}

#[test]
fn huge_patterns_end_quietly() {
    let nested = |open: &str, close: &str, depth| format!("{}a+{}$", open.repeat(depth), close.repeat(depth));
    for pattern in [
        nested("(", ")+", 5000),
        nested("([)]", ")", 3000),
        nested("(", "){9}", 40),
        "a*".repeat(100_000),
        "(?:){4000000000}a{99999999999}b*c".to_owned(),
    ] {
        assert_eq!(analyse(&pattern, ""), []);
    }
    assert_eq!(analyse(&nested("[", "]", 5000), "v"), []);
    for pattern in
        [nested("(", ")*", 48), nested("(?=", ")", 48), "a*".repeat(5000), "(|)".repeat(5000) + "a*b"]
    {
        analyse(&pattern, "");
    }
}

#[test]
fn a_small_budget_invents_nothing() {
    for work in (0..12).map(|it| 50 << it) {
        let within = |pattern| analyse_within(pattern, "", &Budget(Cell::new(work))).unwrap_or_default();
        assert_eq!(within(r"(?<!a)a+b|a{1,100}c"), []);
        assert!(work > MAX_WORK / 1000 || within("(a+)+$").is_empty());
    }
}
