//! Looks at the subs and their OUTBOXes, changing nothing.

use anyhow::Result;

use crate::report::saipen::{EntryView, SubView};
use crate::saipen::outbox::Status;
use crate::saipen::{Manifest, Phase, Receipts, Sub, Workspace};

fn view(workspace: &Workspace, sub: &Sub, manifest: &Manifest) -> SubView {
    let mut view =
        SubView { name: sub.name.clone(), folder: workspace.shown(&sub.folder), ..SubView::default() };
    // One sub that cannot be read must not hide the others.
    match sub.state().and_then(|state| Ok((state, sub.outbox()?))) {
        Ok((state, outbox)) => {
            let given = |key: &str| state.given(key).map(str::to_owned);
            view.phase = given("phase").map(|phase| phase.to_uppercase());
            (view.task, view.next_action, view.blocker) =
                (given("task"), given("next_action"), given("blocker"));
            for entry in &outbox.entries {
                let status = entry.status();
                let word = if matches!(status, Status::Other(_)) { "unknown" } else { status.as_str() };
                *view.outbox.entry(word.to_owned()).or_default() += 1;
            }
            view.warnings.extend(outbox.unread_notes());
            if state.phase() == Some(Phase::Blocked) {
                view.warnings
                    .push(format!("BLOCKED: {}", view.blocker.as_deref().unwrap_or("no reason is given")));
            }
        }
        Err(error) => view.warnings.push(format!("{error:#}")),
    }
    if !manifest.lists(&sub.name) && sub.folder.starts_with(workspace.subs_folder()) {
        view.warnings.push(format!("not listed in {}", Manifest::FILE));
    }
    view
}

/// Those with a folder, then those that only the manifest knows.
pub fn subs(workspace: &Workspace) -> Result<Vec<SubView>> {
    let manifest = workspace.manifest()?;
    let mut views: Vec<SubView> =
        workspace.subs().iter().map(|sub| view(workspace, sub, &manifest)).collect();
    for (_, name) in manifest.entries() {
        if !views.iter().any(|view| view.name.eq_ignore_ascii_case(&name)) {
            views.push(SubView {
                name,
                warnings: vec!["its folder is missing".to_owned()],
                ..SubView::default()
            });
        }
    }
    Ok(views)
}

pub fn sub_status(workspace: &Workspace, sub: &Sub) -> Result<(SubView, Vec<EntryView>)> {
    let (manifest, outbox) = (workspace.manifest()?, sub.outbox()?);
    let receipts = Receipts::of(&workspace.records(None)?.1.log, &manifest);
    let entries = outbox.entries.iter().map(|entry| {
        let receipt = receipts.find(&sub.name, &outbox.identity(entry));
        EntryView {
            id: entry.id.clone(),
            title: entry.title.clone(),
            status: entry.status().to_string(),
            critical: entry.is_critical(),
            severity: entry.word("severity"),
            has_patch: entry.patch().is_some(),
            collected: receipt.is_some(),
            ticket: receipt.and_then(|receipt| receipt.ticket.clone()),
        }
    });
    Ok((view(workspace, sub, &manifest), entries.collect()))
}
