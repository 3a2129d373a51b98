//! The integer expressions of `#if`, by precedence climbing.

use super::lexer::{Token, TokenKind};

const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// `None` if the tokens are not a whole expression with a value, or nest more than `room` deep.
pub(super) fn holds(mut tokens: &[Token], room: usize) -> Option<bool> {
    let value = binary(&mut tokens, 0, room)??;
    tokens.is_empty().then_some(value != 0)
}

/// The inner `None` is an expression with no value, such as `1 / 0`, which `&&` and `||` may pass by.
fn binary(tokens: &mut &[Token], least: usize, room: usize) -> Option<Option<i64>> {
    let mut left = operand(tokens, room)?;
    while let Some(operator) = tokens.first()
        && let Some(level) = (least..LEVELS.len()).find(|&level| LEVELS[level].contains(&&*operator.text))
    {
        *tokens = &tokens[1..];
        let right = binary(tokens, level + 1, room.checked_sub(1)?)?;
        left = match (&*operator.text, left) {
            ("||", Some(value)) if value != 0 => Some(1),
            ("&&", Some(0)) => Some(0),
            (operator, _) => left.zip(right).and_then(|(left, right)| apply(operator, left, right)),
        };
    }
    Some(left)
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "||" | "&&" => i64::from(right != 0),
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        "<" => i64::from(left < right),
        "<=" => i64::from(left <= right),
        ">" => i64::from(left > right),
        ">=" => i64::from(left >= right),
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    })
}

fn operand(tokens: &mut &[Token], room: usize) -> Option<Option<i64>> {
    let token = tokens.split_off_first()?;
    match (token.kind, &*token.text) {
        (TokenKind::Name, _) => Some(Some(0)),
        (TokenKind::Number, text) => match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok().map(Some),
            None => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok().map(Some),
        },
        (_, "!") => Some(operand(tokens, room.checked_sub(1)?)?.map(|value| i64::from(value == 0))),
        (_, "-") => Some(operand(tokens, room.checked_sub(1)?)?.and_then(i64::checked_neg)),
        (_, "(") => {
            let value = binary(tokens, 0, room.checked_sub(1)?)?;
            tokens.split_off_first()?.is(")").then_some(value)
        }
        _ => None,
    }
}
