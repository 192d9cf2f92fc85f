//! Keeps text from becoming markup.

use std::fmt;

/// Shows its content as text, in an element or in a quoted attribute.
pub struct Escaped<T>(pub T);

struct Escaper<'a, 'f>(&'a mut fmt::Formatter<'f>);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::write(&mut Escaper(f), format_args!("{}", self.0))
    }
}

impl fmt::Write for Escaper<'_, '_> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        while let Some(at) = text.find(['&', '<', '>', '"', '\'']) {
            write!(self.0, "{}&#{};", &text[..at], text.as_bytes()[at])?;
            text = &text[at + 1..];
        }
        self.0.write_str(text)
    }
}

/// "+12 −3", without a count that is zero.
pub fn counts(added: usize, removed: usize) -> String {
    let count =
        |tag: &str, sign: char, count: usize| (count > 0).then(|| format!("<{tag}>{sign}{count}</{tag}>"));
    let counts: Vec<String> =
        count("ins", '+', added).into_iter().chain(count("del", '−', removed)).collect();
    format!("<span class=\"counts\">{}</span>", counts.join(" "))
}

/// A command that one click selects.
pub fn command(line: &str) -> String {
    format!("<code class=\"command\">{}</code>", Escaped(line))
}
