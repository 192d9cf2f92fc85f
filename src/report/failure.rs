//! An error as text: the cause, the facts, then the safe way on.

use super::style::{ERROR, hint, paint};
use crate::ledger::Damaged;
use crate::model::{Failure, printable};

/// A refusal that comes with all its text, such as a list of diagnostics.
#[derive(Debug, thiserror::Error)]
#[error("{}", anstream::adapter::strip_str(.0))]
pub struct Rendered(pub String);

/// Any error as a `Failure`, with the context that was added on the way up.
pub fn from_error(error: &anyhow::Error) -> Failure {
    let message = printable(format!("{error:#}"));
    match error.downcast_ref::<Failure>() {
        Some(failure) => Failure { message, ..failure.clone() },
        None if error.is::<Rendered>() => Failure::refused("the commit's files have faults")
            .details(error.to_string().lines().map(str::to_owned)),
        None if error.is::<Damaged>() => Failure::cannot_run(message)
            .hint("ask the user to run `saiguard doctor --fix`, which sets it aside and starts afresh"),
        None => Failure::cannot_run(message),
    }
}

pub fn text(failure: &Failure) -> String {
    let mut text = format!("{} {}\n", paint(ERROR, "error:"), failure.message);
    text.extend(failure.details.iter().map(|line| format!("  {line}\n")));
    text.extend(failure.hints.iter().map(hint));
    text
}
