//! The comment at the top of a rule file, which explains its check.
//!
//! Blank comment lines part it into paragraphs, and a line that is indented by four spaces is code.

/// A language's name in rules, and in prose.
pub(crate) const LANGUAGES: [(&str, &str); 2] = [("yak", "Yak"), ("javascript", "JavaScript")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    /// Markdown, with the line breaks that it was written with.
    Prose(String),
    Code(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub blocks: Vec<Block>,
}

impl Header {
    /// Reads the `//` lines that a file starts with.
    pub fn parse(text: &str) -> Header {
        let mut blocks: Vec<Block> = Vec::new();
        let mut after_gap = false;
        for line in text.trim_start().lines().map_while(|line| line.strip_prefix("//")) {
            let line = line.strip_prefix(' ').unwrap_or(line).trim_end();
            let stands_apart = after_gap || line.starts_with("Measured:");
            match (blocks.last_mut(), line.strip_prefix("    ")) {
                _ if line.is_empty() => {}
                (Some(Block::Code(code)), Some(line)) => {
                    code.extend([if after_gap { "\n\n" } else { "\n" }, line]);
                }
                (Some(Block::Prose(prose)), code)
                    if !stands_apart && (code.is_none() || !prose.ends_with(':')) =>
                {
                    prose.extend(["\n", line]);
                }
                (_, Some(line)) => blocks.push(Block::Code(line.to_owned())),
                (_, None) => blocks.push(Block::Prose(line.to_owned())),
            }
            after_gap = line.is_empty();
        }
        Header { blocks }
    }

    /// The first paragraph, on one line.
    pub fn purpose(&self) -> Option<String> {
        match self.blocks.first()? {
            Block::Prose(prose) => Some(prose.replace('\n', " ")),
            Block::Code(_) => None,
        }
    }

    /// For a terminal: as it was written.
    pub fn text(&self) -> String {
        let show = |block: &Block| match block {
            Block::Prose(prose) => format!("{prose}\n"),
            Block::Code(code) => {
                code.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
            }
        };
        self.blocks.iter().map(show).collect::<Vec<_>>().join("\n")
    }

    pub fn markdown(&self) -> String {
        let show = |block: &Block| match block {
            Block::Prose(prose) => format!("{prose}\n"),
            Block::Code(code) => {
                let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                format!("{0}\n{code}\n{0}\n", "`".repeat(longest.max(2) + 1))
            }
        };
        self.blocks.iter().map(show).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::Block::{Code, Prose};
    use super::*;

    #[test]
    fn a_header_has_paragraphs_and_code_and_ends_with_its_comment() {
        let text = "// One\n// two.\n//\n// Bad:\n//     a(```)\n//\n//       b()\n// Limits:\n// - c\n//     d\n\
                    // Measured: e\n\n// Not this.";
        let header = Header::parse(text);
        let prose = |text: &str| Prose(text.to_owned());
        let code = Code("a(```)\n\n  b()".to_owned());
        assert_eq!(
            header.blocks,
            [prose("One\ntwo."), prose("Bad:"), code, prose("Limits:\n- c\n    d"), prose("Measured: e")]
        );
        assert_eq!(header.purpose().unwrap(), "One two.");
        assert!(header.text().contains("Bad:\n\n    a(```)\n\n      b()\n"));
        assert!(header.markdown().contains("````\na(```)\n\n  b()\n````\n"));
        assert_eq!(Header::parse("rule(1).\n// Late."), Header::default());
    }
}
