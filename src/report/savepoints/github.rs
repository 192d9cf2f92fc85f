//! Faults as GitHub Actions workflow commands, which a pull request shows beside the line.

use std::fmt::Write as _;

use crate::guard::savepoints::{Diagnostic, Verdict};
use crate::model::printable;
use crate::savepoint::Level;

pub fn annotations(verdict: &Verdict) -> String {
    let mut text = String::new();
    for diagnostic in &verdict.diagnostics {
        let Diagnostic { line, column, end_column, .. } = diagnostic;
        let level = if diagnostic.severity == Level::Error { "error" } else { "warning" };
        let file = data(diagnostic.path.as_bytes()).replace(':', "%3A").replace(',', "%2C");
        let (rule, message, fix) = (diagnostic.rule.name(), data(&diagnostic.message), data(&diagnostic.fix));
        let _ = writeln!(
            text,
            "::{level} file={file},line={line},col={column},endColumn={end_column},title=savepoint {rule}::{message}%0Afix: {fix}"
        );
    }
    text
}

/// `printable` leaves no line break, so users' text cannot start a command of its own.
fn data(text: impl AsRef<[u8]>) -> String {
    printable(text).replace('%', "%25")
}
