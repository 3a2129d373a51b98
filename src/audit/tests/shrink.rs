//! Makes a failing program smaller: first by whole lines and blocks, then within lines.

use std::ops::Range;

/// The pairs of brackets in a text, outer ones first. Those in strings only cost a wasted try.
fn brackets(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut pairs) = (Vec::new(), Vec::new());
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '[' | '{' => open.push(at),
            ')' | ']' | '}' => pairs.extend(open.pop().map(|start| start..at + 1)),
            _ => {}
        }
    }
    pairs.sort_by_key(|pair| pair.start);
    pairs
}

/// Each edit replaces a range with some text.
fn edits(text: &str) -> Vec<(Range<usize>, &str)> {
    let pairs = brackets(text);
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |offset| at + offset + 1);
    let mut edits = Vec::new();
    let mut start = 0;
    while start < text.len() {
        // A statement goes on to the line on which its last bracket closes.
        let mut end = line_end(start);
        while let Some(pair) = pairs.iter().find(|pair| (start..end).contains(&pair.start) && pair.end > end)
        {
            end = line_end(pair.end);
        }
        edits.push((start..end, ""));
        let blocks = pairs
            .iter()
            .filter(|pair| (start..end).contains(&pair.start) && text[pair.start..].starts_with("{\n"));
        edits.extend(blocks.take(2).map(|block| (start..end, &text[block.start + 2..block.end - 1])));
        start = line_end(start);
    }
    for pair in &pairs {
        let inner = pairs.iter().filter(|inner| pair.start < inner.start && inner.end < pair.end).take(3);
        edits.extend(
            ["1", "(1)"]
                .into_iter()
                .chain(inner.map(|inner| &text[inner.clone()]))
                .map(|by| (pair.clone(), by)),
        );
    }
    edits.retain(|(range, by)| by.len() < range.len());
    edits
}

/// A program for which `fails` still holds, and no longer holds after any one edit.
pub(super) fn shrink(mut text: String, fails: impl Fn(&str) -> bool) -> String {
    let (mut next, mut has_changed) = (0, false);
    loop {
        let Some((range, by)) = edits(&text).into_iter().nth(next) else {
            if !std::mem::take(&mut has_changed) {
                return text;
            }
            next = 0;
            continue;
        };
        let smaller = [&text[..range.start], by, &text[range.end..]].concat();
        if fails(&smaller) {
            (text, has_changed) = (smaller, true);
        } else {
            next += 1;
        }
    }
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let text = "a = 1\nif a {\nb = 2\nbad((a + (b * 2)))\n}\nc = 3\n".to_owned();
    assert_eq!(shrink(text, |text| text.contains("bad(")), "bad(1)\n");
}
