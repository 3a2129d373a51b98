//! The comments of a text, as the lexer sees them: never the inside of a string.

use std::ops::Range;

use super::lexer;
use super::token::Kind;

/// Where each comment lies, markers included, in order.
pub(crate) fn comments(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // One gap token stands for all of the comments and line breaks up to the next token.
    for pair in lexer::tokens(text).windows(2).filter(|pair| pair[0].kind == Kind::Gap) {
        let (mut at, end) = (pair[0].start as usize, pair[1].start as usize);
        while at < end {
            let rest = &text[at..end];
            let length = match rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => {
                    at += 1;
                    continue;
                }
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |inside| inside + 4),
                [b'#', ..] | [b'/', b'/', ..] => rest.find(['\r', '\n']).unwrap_or(rest.len()),
                _ => break,
            };
            found.push(at..at + length);
            at += length;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_hold_no_comments() {
        let text =
            "a = \"// no\" // one\n\n  # two\nb = `\n// no\n` /* three */ /*/ four */ + f\"${a} // no\"";
        let found: Vec<&str> = super::comments(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["// one", "# two", "/* three */", "/*/ four */"]);
    }
}
