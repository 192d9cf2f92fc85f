//! The colours of all terminal output.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ERROR: Style = BAD.bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default();

/// Pad `text` before painting it: the escapes would count towards a width.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn warning(text: impl Display) -> String {
    format!("{} {text}\n", paint(WARNING, "warning:"))
}

pub fn hint(text: impl Display) -> String {
    format!("{} {text}\n", paint(HINT, "hint:"))
}

pub fn note(text: impl Display) -> String {
    format!("{} {text}\n", paint(BOLD, "note:"))
}
