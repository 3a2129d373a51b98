//! A backtracking matcher that counts its steps.
//!
//! It tries paths in the order of ECMA-262, "Pattern Semantics", and takes no shortcut. Its choices are on an
//! explicit stack, and it recurses only into lookarounds.

use std::ops::Range;

use super::alphabet::{Alphabet, Contexts, Kind, Letter, Letters, context, other_case};
use super::syntax::{Node, Pattern, Repeat};

/// A repetition that counts this far is driven by the pump.
const MIN_EXERCISED_COUNT: usize = 8;
const UNSET: usize = usize::MAX;

/// A group has two registers for its ends. A repetition has two for its count and where its last repeat began.
#[derive(Clone, Copy)]
enum Instruction<'a> {
    Read {
        letters: Letters,
        is_backward: bool,
    },
    Assert(Contexts),
    /// Goes on, and on failure to the target.
    Fork(usize),
    Jump(usize),
    Save(usize),
    Reference {
        register: usize,
        ignores_case: bool,
        is_backward: bool,
    },
    Look {
        is_negated: bool,
        exit: usize,
    },
    ResetCount(usize),
    /// Chooses between another repeat and the exit.
    Choose {
        repeat: &'a Repeat,
        register: usize,
        exit: usize,
    },
    BeginRepeat {
        repeat: &'a Repeat,
        register: usize,
    },
    EndRepeat {
        repeat: &'a Repeat,
        register: usize,
        head: usize,
    },
    Accept,
}

enum Undo {
    Resume { next: usize, at: usize },
    Restore { register: usize, value: usize },
}

pub(super) struct Matcher<'a> {
    pattern: &'a Pattern,
    alphabet: &'a Alphabet,
    code: Vec<Instruction<'a>>,
    registers: Vec<usize>,
    stack: Vec<Undo>,
    steps_left: usize,
    /// The largest small bound of the repetitions that the last run drove.
    pub exercised_bound: u32,
}

impl<'a> Matcher<'a> {
    pub fn new(pattern: &'a Pattern, alphabet: &'a Alphabet) -> Self {
        let (code, registers, stack) = Default::default();
        Matcher { pattern, alphabet, code, registers, stack, steps_left: 0, exercised_bound: 0 }
    }

    /// Whether the pattern is found in the input, and the steps taken. It gives up at `limit` steps.
    pub fn run(&mut self, input: &[Letter], limit: usize) -> (bool, usize) {
        if self.code.is_empty() {
            self.registers = vec![UNSET; 2 * self.pattern.groups];
            self.compile(&self.pattern.root, false);
            self.code.push(Instruction::Accept);
        }
        (self.steps_left, self.exercised_bound) = (limit, 0);
        let last_start = if self.pattern.is_sticky { 0 } else { input.len() };
        let outcome = (0..=last_start).map(|at| self.execute(input, 0, at)).find(|it| *it != Some(false));
        while self.backtrack(0).is_some() {}
        (outcome == Some(Some(true)), limit - self.steps_left)
    }

    fn compile(&mut self, node: &'a Node, is_backward: bool) {
        match *node {
            Node::Set(set) => {
                self.code.push(Instruction::Read { letters: self.alphabet.sets[set], is_backward })
            }
            Node::Assertion(contexts) => self.code.push(Instruction::Assert(contexts)),
            Node::Sequence(ref terms) if is_backward => {
                terms.iter().rev().for_each(|it| self.compile(it, true))
            }
            Node::Sequence(ref terms) => terms.iter().for_each(|it| self.compile(it, false)),
            Node::Choice(ref options) => {
                let mut jumps = Vec::new();
                for option in &options[..options.len() - 1] {
                    let fork = self.reserve();
                    self.compile(option, is_backward);
                    jumps.push(self.reserve());
                    self.code[fork] = Instruction::Fork(self.code.len());
                }
                self.compile(&options[options.len() - 1], is_backward);
                jumps.into_iter().for_each(|jump| self.code[jump] = Instruction::Jump(self.code.len()));
            }
            Node::Group(_, ref body) if !self.pattern.has_reference => self.compile(body, is_backward),
            Node::Group(group, ref body) => {
                self.code.push(Instruction::Save(2 * group + usize::from(is_backward)));
                self.compile(body, is_backward);
                self.code.push(Instruction::Save(2 * group + usize::from(!is_backward)));
            }
            Node::Reference { group, ignores_case } => {
                self.code.push(Instruction::Reference { register: 2 * group, ignores_case, is_backward });
            }
            Node::Look { is_behind, is_negated, ref body } => {
                let look = self.reserve();
                self.compile(body, is_behind);
                self.code.push(Instruction::Accept);
                self.code[look] = Instruction::Look { is_negated, exit: self.code.len() };
            }
            Node::Repeat(ref repeat) => {
                let register = self.registers.len();
                self.registers.extend([UNSET; 2]);
                self.code.push(Instruction::ResetCount(register));
                let head = self.reserve();
                self.code.push(Instruction::BeginRepeat { repeat, register });
                self.compile(&repeat.body, is_backward);
                self.code.push(Instruction::EndRepeat { repeat, register, head });
                self.code[head] = Instruction::Choose { repeat, register, exit: self.code.len() };
            }
        }
    }

    fn reserve(&mut self) -> usize {
        self.code.push(Instruction::Accept);
        self.code.len() - 1
    }

    /// Whether the code from `next` matches at the position, or `None` if the steps run out.
    fn execute(&mut self, input: &[Letter], mut next: usize, mut at: usize) -> Option<bool> {
        let base = self.stack.len();
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            next += 1;
            let mut holds = true;
            match self.code[next - 1] {
                Instruction::Read { letters, is_backward } => {
                    let (index, after) =
                        if is_backward { (at.wrapping_sub(1), at.wrapping_sub(1)) } else { (at, at + 1) };
                    (holds, at) = (input.get(index).is_some_and(|it| letters >> it & 1 == 1), after);
                }
                Instruction::Assert(contexts) => {
                    let kind = |at| {
                        input.get(at).map_or(Kind::Edge, |&it: &Letter| self.alphabet.kinds[it as usize])
                    };
                    holds = contexts & context(kind(at.wrapping_sub(1)), kind(at)) != 0;
                }
                Instruction::Fork(other) => self.stack.push(Undo::Resume { next: other, at }),
                Instruction::Jump(target) => next = target,
                Instruction::Save(register) => self.set(register, at),
                Instruction::Reference { register, ignores_case, is_backward } => {
                    if let Some(&[start @ ..UNSET, end @ ..UNSET]) =
                        self.registers.get(register..register + 2)
                    {
                        let after =
                            if is_backward { at.checked_sub(end - start) } else { Some(at + end - start) };
                        holds =
                            after.is_some_and(|it| self.recurs(input, start..end, it.min(at), ignores_case));
                        at = after.unwrap_or(at);
                    }
                }
                Instruction::Look { is_negated, exit } => {
                    let inner = self.stack.len();
                    holds = self.execute(input, next, at)? != is_negated;
                    // A lookaround keeps its captures and drops its choices.
                    self.stack.extract_if(inner.., |it| matches!(it, Undo::Resume { .. })).for_each(drop);
                    next = exit;
                }
                Instruction::ResetCount(register) => self.set(register, 0),
                Instruction::Choose { repeat, register, exit } => match self.registers[register] {
                    count if count < repeat.min as usize => {}
                    count if count >= repeat.max as usize => next = exit,
                    _ if repeat.is_greedy => self.stack.push(Undo::Resume { next: exit, at }),
                    _ => self.stack.push(Undo::Resume { next: std::mem::replace(&mut next, exit), at }),
                },
                Instruction::BeginRepeat { repeat, register } => {
                    self.set(register + 1, at);
                    if self.pattern.has_reference {
                        self.steps_left = self.steps_left.saturating_sub(repeat.groups.len());
                        (2 * repeat.groups.start..2 * repeat.groups.end).for_each(|it| self.set(it, UNSET));
                    }
                }
                Instruction::EndRepeat { repeat, register, head } => {
                    let count = self.registers[register];
                    holds = count < repeat.min as usize || at != self.registers[register + 1];
                    if count == MIN_EXERCISED_COUNT {
                        self.exercised_bound = self.exercised_bound.max(repeat.small_bound());
                    }
                    self.set(register, count + 1);
                    next = head;
                }
                Instruction::Accept => return Some(true),
            }
            if !holds {
                let Some(choice) = self.backtrack(base) else { return Some(false) };
                (next, at) = choice;
            }
        }
    }

    /// Whether the captured text is also at the position. Each equal letter is a step.
    fn recurs(&mut self, input: &[Letter], captured: Range<usize>, at: usize, ignores_case: bool) -> bool {
        let Some(here) = input.get(at..at + captured.len()) else { return false };
        let character = |letter: &Letter| self.alphabet.characters[*letter as usize];
        let pairs = input[captured].iter().map(character).zip(here.iter().map(character));
        let equal = pairs.take_while(|&(a, b)| a == b || ignores_case && other_case(a) == Some(b)).count();
        self.steps_left = self.steps_left.saturating_sub(equal);
        equal == here.len()
    }

    fn set(&mut self, register: usize, value: usize) {
        let value = std::mem::replace(&mut self.registers[register], value);
        self.stack.push(Undo::Restore { register, value });
    }

    /// Undoes all since the latest choice above `base`, and gives its instruction and position.
    fn backtrack(&mut self, base: usize) -> Option<(usize, usize)> {
        while self.stack.len() > base {
            match self.stack.pop()? {
                Undo::Resume { next, at } => return Some((next, at)),
                Undo::Restore { register, value } => self.registers[register] = value,
            }
        }
        None
    }
}
