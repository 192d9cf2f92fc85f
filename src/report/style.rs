//! The colours of all terminal output.

use std::fmt::Display;

use anstyle::{Ansi256Color, AnsiColor, Style};

use crate::model::{Owner, State};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ERROR: Style = BAD.bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default();

/// An agent keeps its colour from run to run. Red and green are left for removed and added lines.
pub fn owner_style(owner: &Owner) -> Style {
    const COLOURS: [u8; 8] = [39, 170, 37, 135, 208, 75, 168, 66];
    match owner.state() {
        State::Owned => {
            let sum =
                owner.to_string().bytes().fold(0_usize, |sum, byte| sum.wrapping_mul(31) ^ usize::from(byte));
            Ansi256Color(COLOURS[sum % 251 % COLOURS.len()]).on_default()
        }
        State::Shared | State::Presumed => AnsiColor::Yellow.on_default(),
        State::Unattributed | State::Common => PLAIN,
    }
}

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
