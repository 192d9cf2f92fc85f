//! The SAIPEN workspace as text.

use super::style::{DIM, paint};
use crate::model::shell_word;
use crate::saipen::Mention;

/// Why an unattributed path may be someone's, and how they take it. One line, with no newline.
pub fn mention(mention: &Mention) -> String {
    let Mention { path, file, line, ticket, agent, excerpt } = mention;
    let about: Vec<&str> = [ticket, agent].into_iter().flatten().map(String::as_str).collect();
    let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
    format!(
        "{path} is mentioned in {file}:{line}{about}: {}; if it is yours, `saiguard claim {}`",
        paint(DIM, format!("\"{excerpt}\"")),
        shell_word(path.as_bytes())
    )
}
