//! Upstream's grammar for `next_action`.

use crate::saipen::dialect::ACTION_PREFIXES;
use crate::saipen::text::has_word;
use crate::saipen::{Id, Phase};

const COMMANDS: &str = "set init continue goal plan clean translate markhunt prepare collect ship validate test \
                        status stop sub hunt crew userperson improve";
const CATEGORIES: [&str; 7] =
    ["manual-verify", "destructive-op", "first-publish", "user brake", "blocked", "safety valve", "init"];
const VAGUE: [&str; 7] =
    ["continue work", "proceed", "do next", "review stuff", "keep going", "maybe", "if needed"];

/// What is wrong with `action`, worded to follow the field's name.
pub(super) fn problem(action: &str) -> Option<String> {
    let lower = action.to_lowercase();
    if let Some(word) = VAGUE.iter().find(|word| has_word(&lower, word)) {
        return Some(format!("is vague: it says '{word}'"));
    }
    if let Some(body) = waiting_for(action) {
        return wait_problem(body);
    }
    if !ACTION_PREFIXES.iter().any(|prefix| action.starts_with(prefix)) {
        return Some("must start with `PHASE `, `RUN:`, `RESUME:`, `WAIT:` or `saipen `".to_owned());
    }
    if action.contains('?') {
        return Some("asks a question without starting with `WAIT:`".to_owned());
    }
    match without_tag(action).split_whitespace().collect::<Vec<_>>()[..] {
        ["saipen", verb, ..]
            if !COMMANDS.split(' ').any(|known| known == verb.trim_matches(['.', '"', '\''])) =>
        {
            Some(format!("names `saipen {verb}`, which is no command"))
        }
        ["PHASE", phase, ref rest @ ..] => {
            let bears_ticket = Phase::parse(phase).is_some_and(Phase::bears_ticket);
            let fits = match rest {
                [] => !bears_ticket,
                [ticket] => bears_ticket && ticket.starts_with("T-") && Id::parse(ticket).is_some(),
                _ => false,
            };
            (!fits || phase != phase.to_uppercase()).then(|| {
                "must be `PHASE <NAME>`, with a ticket exactly for SCOUT, BUILD, VERIFY, REVIEW and SHIP"
                    .to_owned()
            })
        }
        _ => None,
    }
}

/// A progress tag in brackets may end any action.
fn without_tag(action: &str) -> &str {
    let tag = action.trim_end().strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    tag.map_or(action, |(before, _)| before).trim()
}

fn waiting_for(action: &str) -> Option<&str> {
    action.strip_prefix("WAIT:").map(without_tag)
}

fn is_safety_valve(body: &str) -> bool {
    body.starts_with("safety valve reached (") && body.ends_with("' to continue")
}

fn wait_problem(body: &str) -> Option<String> {
    if is_safety_valve(body) {
        return None;
    }
    let is_category = |(head, _): &(&str, &str)| CATEGORIES.contains(&&*head.trim().to_lowercase());
    let Some((_, sentence)) = body.split_once(" -- ").filter(is_category) else {
        return Some(format!(
            "must be `WAIT: <category> -- <sentence>`, with one of: {}",
            CATEGORIES.join(", ")
        ));
    };
    let starts_sentence =
        |rest: &str| rest.trim_start().starts_with(|c: char| c.is_ascii_uppercase() || c == '`');
    sentence.split(". ").skip(1).any(starts_sentence).then(|| "waits with more than one sentence".to_owned())
}

/// Whether `action` waits for something that upstream does not let a finished, empty board wait for.
pub(super) fn stalls_when_done(action: &str) -> bool {
    waiting_for(action).is_some_and(|body| {
        !is_safety_valve(body)
            && !body.to_lowercase().starts_with("user brake -- ")
            && !body.starts_with("blocked -- untriaged MARKHUNT findings")
    })
}
