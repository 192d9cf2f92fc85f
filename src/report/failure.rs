//! An error as text: the cause, the facts, then the safe way on.

use super::style::{ERROR, hint, paint};
use crate::model::{Failure, printable};

/// Any error as a `Failure`, with the context that was added on the way up.
pub fn from_error(error: &anyhow::Error) -> Failure {
    let message = printable(format!("{error:#}"));
    match error.downcast_ref::<Failure>() {
        Some(failure) => Failure { message, ..failure.clone() },
        None => Failure::cannot_run(message),
    }
}

pub fn text(failure: &Failure) -> String {
    let mut text = format!("{} {}\n", paint(ERROR, "error:"), failure.message);
    text.extend(failure.details.iter().map(|line| format!("  {line}\n")));
    text.extend(failure.hints.iter().map(hint));
    text
}
