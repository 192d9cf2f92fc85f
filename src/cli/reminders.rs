//! A hint's command must run as the refused one did. Typed bare, it would act as the person, or miss its path.

use std::path::Path;

use crate::identity::Caller;
use crate::model::Failure;

pub fn add(mut failure: Failure, acting_as: Option<&str>) -> Failure {
    let suggests = |verbs: &[&str]| {
        verbs.iter().any(|verb| failure.hints.iter().any(|hint| hint.contains(&format!("`saiguard {verb} "))))
    };
    let takes_paths = suggests(&["claim", "disclaim", "give"]);
    if failure.is_refusal() && (takes_paths || suggests(&["commit", "discard"])) {
        let inherited = Caller::new(None).ok().and_then(|caller| caller.inherited_name().cloned());
        failure.hints.extend(match acting_as {
            Some(name) => Some(format!("to act as {name} again, add `--as {name}`")),
            None => inherited.map(|name| format!("keep SAIGUARD_AGENT={name} set, or you act as the person")),
        });
        // Git starts a hook at the top, and says where it was called.
        let is_below =
            std::env::var_os("GIT_PREFIX").map_or(!Path::new(".git").exists(), |below| !below.is_empty());
        failure.hints.extend(
            (takes_paths && is_below).then(|| "paths count from the top of the working tree".to_owned()),
        );
    }
    failure
}
