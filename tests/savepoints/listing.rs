//! `savepoint list`.

use super::*;

/// The first word of each headline.
#[track_caller]
fn listed(filter: &[&str]) -> Vec<String> {
    let answer = piped(&[&["list", "--json"], filter].concat(), sample("journal.md")).ok().json();
    let headlines =
        answer["savepoints"].as_array().unwrap().iter().map(|one| one["headline"].as_str().unwrap());
    headlines.map(|headline| headline.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn each_filter_narrows_the_list_which_is_in_time_order() {
    for (filter, expected) in [
        ("", "The Use Retries"),
        ("--project billing", "Retries"),
        ("--project billing --project mailer", "Use Retries"),
        ("--keyword retries", "Use Retries"),
        ("--keyword retries,queue", "Use"),
        ("--keyword retr", ""),
        ("--category tooling", "The"),
        ("--function declaration --importance high", "Use"),
        ("--since 2026-03-02", "Use Retries"),
        ("--since 2026-03-02T10:30:01+01:00", "Retries"),
        ("--until 2026-03-20", "The Use Retries"),
        ("--until 2026-03-19", "The Use"),
        ("--since 500years", "The Use Retries"),
        ("--text ORDERING", "Use"),
        ("--text FAÇADE", "Retries"),
        ("--last 2", "Use Retries"),
    ] {
        assert_eq!(listed(&filter.split_whitespace().collect::<Vec<_>>()).join(" "), expected, "{filter}");
    }
}

#[test]
fn a_no_break_space_is_found_like_a_space() {
    piped(&["list", "--text", "one queue"], with("one queue", "one\u{a0}queue")).ok().says("<stdin>:1");
}

#[test]
fn an_ambiguous_date_is_refused() {
    savepoint(&TestRepo::plain_folder(), &["list", "--since", "01/02/2026"])
        .exits(2)
        .says("give a date (2026-03-13)");
}

#[test]
fn the_list_spans_files_and_zones_and_marks_what_is_invalid() {
    let east = with("05:00:00Z", "06:00:00+02:00").replace("Use one", "Try one");
    let repo = TestRepo::with_files(&[("a.md", &plus("context:It is enough.")), ("b.md", &east)]);
    let expected = "\
2026-03-13T04:00:00Z  Try one queue.
  b.md:1  decision, declaration  invalid
2026-03-13T05:00:00Z  Use one queue.
  a.md:1  decision, declaration
  context: It is enough.
";
    assert_eq!(savepoint(&repo, &["list", "--long"]).ok().stdout, expected);
}
