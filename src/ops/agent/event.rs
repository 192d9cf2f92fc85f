//! Takes a hook's event to each working tree that it concerns, and gathers one reply.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::visit::Visit;
use super::{health, trees};
use crate::config::Config;
use crate::harness::{Action, Call, Event, Happening, Host, Reply};
use crate::identity::Caller;

/// The host's reply to `payload`. A fault is logged, and then the reply says nothing.
pub fn answer(host: Host, payload: &[u8]) -> String {
    let event = host.read(payload).unwrap_or_else(|error| {
        health::log_fault(host, None, &error);
        None
    });
    let Some(mut event) = event else { return host.reply("", &Reply::Nothing) };
    let cwd = std::env::current_dir().unwrap_or_default().join(&event.cwd);
    event.cwd = dunce::canonicalize(&cwd).unwrap_or(cwd);

    let home = trees::home();
    let mut roots = concerned(&event, home.as_deref());
    let mut reply = Reply::Nothing;
    let mut at = 0;
    while let Some(root) = roots.get(at).cloned().filter(|_| !matches!(reply, Reply::Deny(_))) {
        match visit(host, &event, &root, home.as_deref()) {
            Ok((said, further)) => {
                reply = reply.joined(said);
                let further: Vec<PathBuf> =
                    further.into_iter().filter(|root| !roots.contains(root)).collect();
                roots.extend(further);
            }
            Err(error) => health::log_fault(host, Some(&root), &error),
        }
        at += 1;
    }
    host.reply(&event.hook, &reply)
}

fn concerned(event: &Event, home: Option<&Path>) -> Vec<PathBuf> {
    let here = || trees::root_of(&event.cwd);
    let home = home.map(Path::to_owned);
    let roots: BTreeSet<PathBuf> = match &event.happening {
        Happening::Before(Call { action: Action::Edit(files), .. })
        | Happening::After { call: Call { action: Action::Edit(files), .. }, .. } => {
            let paths = files.iter().flat_map(|file| file.moved_to.iter().chain([&file.path]));
            paths.filter_map(|path| trees::root_of(&event.cwd.join(path))).collect()
        }
        Happening::Started { .. } | Happening::TurnStarted | Happening::Before(_) => {
            here().or(home).into_iter().collect()
        }
        // A command can leave the shell in another tree than the one that it started in.
        _ => here().into_iter().chain(home).collect(),
    };
    roots.into_iter().collect()
}

/// Gives what this tree has to say, and the other trees that must hear of the event.
fn visit(host: Host, event: &Event, root: &Path, home: Option<&Path>) -> Result<(Reply, Vec<PathBuf>)> {
    let Some(repo) = trees::guarded(root) else { return Ok((Reply::Nothing, Vec::new())) };
    if let Some(home) = home.filter(|home| *home != root && matches!(event.happening, Happening::Before(_))) {
        trees::note_visit(home, root)?;
    }
    // A slip in the settings or in a name must not switch the guards off.
    let config = or_default(Config::load(repo.root()), host, root);
    let caller = or_default(Caller::new(None), host, root);
    Visit { repo: &repo, config: &config, caller: &caller, host, event }.run()
}

fn or_default<T: Default>(loaded: Result<T>, host: Host, root: &Path) -> T {
    loaded.inspect_err(|error| health::log_fault(host, Some(root), error)).unwrap_or_default()
}
