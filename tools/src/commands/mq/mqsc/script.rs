//! Joins a script's lines into statements: continuation marks, comments and semicolons.

use super::fault::Fault;
use crate::text_file::is_blank;

const MAX_COMMAND_BYTES: usize = 32 << 10;
const EXCERPT_BYTES: usize = 160;

/// One command's text.
#[derive(Default)]
pub struct Statement {
    pub text: String,
    /// Where in the text each line starts, and its number.
    starts: Vec<(usize, usize)>,
    /// Why the text is not the whole command.
    pub flaw: Option<Fault>,
}

impl Statement {
    pub fn line_at(&self, offset: usize) -> usize {
        let after = self.starts.partition_point(|(start, _)| *start <= offset);
        self.starts[after.saturating_sub(1)].1
    }

    /// The last of what comes before `end`.
    pub fn excerpt(&self, end: Option<usize>) -> &str {
        let text = &self.text[..end.unwrap_or(self.text.len())];
        &text[text.floor_char_boundary(text.len().saturating_sub(EXCERPT_BYTES))..]
    }

    fn extend(&mut self, piece: &str, line: usize) {
        if self.flaw.is_some() {
            return;
        }
        if !piece.is_empty() || self.starts.is_empty() {
            self.starts.push((self.text.len(), line));
        }
        let cause = if self.text.len() + piece.len() > MAX_COMMAND_BYTES {
            format!("the command is longer than {MAX_COMMAND_BYTES} bytes")
        } else if piece.contains(char::REPLACEMENT_CHARACTER) {
            "the text is not UTF-8; convert the script with iconv".into()
        } else {
            return self.text += piece;
        };
        self.flaw = Some(Fault::syntax(line, cause));
    }
}

/// What one line adds to a script. With semicolons it has several of these.
pub struct Piece<'l> {
    /// As it was written.
    pub text: &'l str,
    pub starts_command: bool,
    pub completes: Option<Statement>,
}

/// A command whose last line ended in a continuation mark.
struct Unfinished {
    statement: Statement,
    is_in_quotes: bool,
    skips_blanks: bool,
    last_line: usize,
}

#[derive(Default)]
pub struct Script(Option<Unfinished>);

impl Script {
    /// Takes the line's first piece off it.
    pub fn take<'l>(&mut self, line: &mut &'l str, number: usize) -> Piece<'l> {
        let whole = std::mem::take(line).trim_start_matches('\u{feff}');
        let whole = whole.trim_end_matches(is_blank);
        let indented = whole.trim_start_matches(is_blank);
        let mut piece = Piece {
            text: whole,
            starts_command: false,
            completes: None,
        };
        // Within a command, an asterisk past the first column may be part of a name.
        let is_comment = whole.starts_with('*') || self.0.is_none() && indented.starts_with('*');
        if whole.is_empty() || is_comment {
            return piece;
        }
        piece.starts_command = self.0.is_none();
        let (mut statement, mut is_in_quotes, text) = match self.0.take() {
            Some(open) if open.skips_blanks => (open.statement, open.is_in_quotes, indented),
            Some(open) => (open.statement, open.is_in_quotes, whole),
            None => (Statement::default(), false, indented),
        };
        let semicolon = text.find(|character| {
            is_in_quotes ^= character == '\'';
            character == ';' && !is_in_quotes
        });
        if let Some(end) = semicolon {
            *line = &text[end + 1..];
            piece.text = &whole[..whole.len() - line.len()];
            if piece.starts_command && end == 0 {
                piece.starts_command = false;
                return piece;
            }
            statement.extend(&text[..end], number);
        } else if let Some(before_mark) = text.strip_suffix(['+', '-']) {
            statement.extend(before_mark, number);
            self.0 = Some(Unfinished {
                statement,
                is_in_quotes,
                skips_blanks: text.ends_with('+'),
                last_line: number,
            });
            return piece;
        } else {
            statement.extend(text, number);
        }
        piece.completes = Some(statement);
        piece
    }

    /// A command that the script leaves unfinished is not run: its other lines may have been lost.
    pub fn end(self) -> Option<Statement> {
        let mut open = self.0?;
        let cause = "the script ends after this line's continuation mark";
        let flaw = Fault::syntax(open.last_line, cause);
        open.statement.flaw.get_or_insert(flaw);
        Some(open.statement)
    }
}
