//! Aligns rows of styled cells into columns.

use anstyle::Style;

use super::style::paint;

/// A longer cell pushes its own row out, and leaves the other rows narrow.
const WIDEST: usize = 48;

pub type Cell = (Style, String);

/// Each row as a line without its newline. A column that is empty in every row takes no room.
pub fn lines(rows: &[Vec<Cell>]) -> Vec<String> {
    let width = |column: usize| {
        let lengths = rows.iter().filter_map(|row| row.get(column)).map(|(_, text)| text.chars().count());
        lengths.map(|length| length.min(WIDEST)).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<Cell>| {
        let mut line = String::new();
        for ((style, text), width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            if !text.is_empty() {
                line += &paint(*style, text);
            }
            line += &" ".repeat(width.saturating_sub(text.chars().count()) + 2);
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The rows as whole lines, each after `indent`.
pub fn text(rows: &[Vec<Cell>], indent: &str) -> String {
    lines(rows).iter().flat_map(|line| [indent, line, "\n"]).collect()
}
