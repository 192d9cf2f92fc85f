use std::fs;

use super::*;
use crate::config::Globs;
use crate::model::RepoPath;

const FILES: [&str; 11] = [
    "a",
    "b",
    "d/c",
    "d/e.rs",
    "src/x.rs",
    "src/y.ts",
    "my file",
    "README.md",
    "package.json",
    "Cargo.toml",
    "Cargo.lock",
];
const ABSENT: [&str; 7] = ["new", "d/a", "d/new", "a.bak", "out/c", "package-lock.json", "gen/api.rs"];

fn with_tree<T>(work: impl FnOnce(&Surroundings) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(folder.path()).unwrap();
    for name in FILES {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), "").unwrap();
    }
    let scripts =
        r#"{"scripts": {"format": "prettier --write src", "lint": "eslint .", "loop": "npm run loop"}}"#;
    fs::write(root.join("package.json"), scripts).unwrap();
    fs::write(root.join("deploy.sh"), "").unwrap();
    let mut config = Config::default();
    config.writers.insert("make codegen".into(), Globs::new(vec!["gen/**".into()]).unwrap());
    work(&Surroundings { root: &root, cwd: &root, config: &config })
}

/// The paths written, `~` before those formatted and `<` before those restored, read back from JSON.
fn summary(footprint: &Footprint) -> String {
    let footprint: Footprint = serde_json::from_str(&serde_json::to_string(footprint).unwrap()).unwrap();
    let shown = |name: &&str| {
        Some(match footprint.effect_on(&RepoPath::from(*name))? {
            Effect::Writes | Effect::Copies | Effect::Moves => (*name).to_owned(),
            Effect::Formats => format!("~{name}"),
            Effect::ChecksOut | Effect::Restores => format!("<{name}"),
        })
    };
    let effects: Vec<String> = FILES.iter().chain(&ABSENT).filter_map(shown).collect();
    match effects.len() {
        0 if footprint.read_only => "reads".to_owned(),
        0 => "unknown".to_owned(),
        count if count == FILES.len() + ABSENT.len() && effects.iter().all(|e| e.starts_with('<')) => {
            "<all".to_owned()
        }
        _ => effects.join(" "),
    }
}

#[test]
fn each_script_has_the_footprint_listed_for_it() {
    let cases = include_str!("../../fixtures/command_guard/footprints.txt");
    let wrong: Vec<String> = with_tree(|surroundings| {
        (cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')))
            .filter_map(|line| {
                let (script, expected) = line.rsplit_once(" => ").unwrap();
                let found = summary(&Footprint::of_script(&script.replace('⏎', "\n"), surroundings));
                (found != expected).then(|| format!("{line}, but found {found}"))
            })
            .collect()
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arguments_are_taken_as_they_are() {
    let of = |argv: &[&str]| {
        let argv: Vec<_> = argv.iter().map(Into::into).collect();
        with_tree(|surroundings| summary(&Footprint::of_argv(&argv, surroundings)))
    };
    assert_eq!(of(&["sed", "-i", "s/;/> b/", "my file"]), "my file");
    assert_eq!(of(&["rm", "*"]), "unknown");
    assert_eq!(of(&["echo", ">", "a"]), "reads");
    assert_eq!(of(&["sh", "-c", "echo x > \"$1\"", "sh", "b"]), "b");
}

#[test]
fn a_script_only_restores_if_nothing_else_in_it_may_write() {
    let only_restores = |script| with_tree(|tree| Footprint::of_script(script, tree).only_restores);
    assert!(only_restores("git stash && git pull 2>&1 | tail -3; git stash pop > /dev/null"));
    for script in ["git status", "git stash pop && make", "git stash pop; echo x >> a"] {
        assert!(!only_restores(script), "{script}");
    }
}

#[test]
fn a_formatter_alone_runs_nothing_unknown() {
    let runs_unknown = |script| with_tree(|tree| Footprint::of_script(script, tree).runs_unknown);
    assert!(!runs_unknown("sed -i 1d a && cargo fmt && npm run format | tail"));
    assert!(runs_unknown("cargo fmt && cargo test"));
}

#[test]
fn a_footprint_holds_no_argument_but_paths() {
    for (script, label) in [
        ("TOKEN=hunter2 curl -H 'Authorization: hunter2' https://hunter2.invalid -o new", "curl"),
        ("cd d && git stash push -m hunter2 | tail -1", "git stash"),
        ("git hunter2", "git"),
        ("echo hunter2 > a", "echo"),
        ("sed -i s/x/hunter2/ a", "sed"),
        ("npm install --token=hunter2 left-pad", "npm install"),
        ("python3 -c \"key = 'hunter2'; open('a', 'w').write(key)\"", "python3"),
        ("./deploy.sh hunter2", "deploy.sh"),
        ("hunter2", "a command"),
        ("sudo hunter2 --now", "a command"),
        ("./hunter2", "a command"),
        ("/usr/bin/hunter2", "a command"),
        ("sh deploy.sh hunter2", "sh"),
    ] {
        let footprint = with_tree(|surroundings| Footprint::of_script(script, surroundings));
        assert_eq!(footprint.label, label);
        assert!(!serde_json::to_string(&footprint).unwrap().contains("hunter2"), "{script}");
    }
}

#[test]
fn long_scripts_are_followed_to_their_end() {
    with_tree(|surroundings| {
        let list = format!("{}rm a", "ls d && ".repeat(5_000));
        let document = format!("cat > a <<'EOF'\n{}EOF\n", "git reset --hard; rm b\n".repeat(100_000));
        for script in [list, document] {
            assert_eq!(summary(&Footprint::of_script(&script, surroundings)), "a");
        }
    });
}

#[test]
fn scripts_past_the_limits_claim_nothing() {
    let nested = |open: &str, close: &str| format!("{}rm a{}", open.repeat(20_000), close.repeat(20_000));
    with_tree(|surroundings| {
        for script in [
            nested("( ", " )"),
            nested("echo \"$(", ")\""),
            nested("if true; then ", "; fi"),
            nested("env ", ""),
            nested("eval ", ""),
            format!("x=ab; {} rm a", "x=$x$x; ".repeat(100)),
            "npm run loop; rm a".to_owned(),
        ] {
            assert_eq!(summary(&Footprint::of_script(&script, surroundings)), "unknown", "{}", &script[..18]);
        }
    });
}

#[test]
#[cfg(unix)]
fn words_are_read_as_bash_reads_them() {
    const PIECES: [&str; 44] = [
        "a",
        "é",
        "1",
        "-x",
        "=",
        "==",
        "/",
        ".",
        ",",
        ":",
        "^",
        "%",
        "+",
        "@",
        "!",
        "*",
        "?",
        "[b]",
        "[",
        "]",
        "{c,d}",
        "{}",
        "{1..2}",
        "a#",
        " s/a$/b$ ",
        "$v.",
        "${v}",
        "\"$v\"",
        "\"x $v/$ y\"",
        "'q $v \\'",
        "''",
        "\"\"",
        "\"\\\"\\n\"",
        "$'t\\t'",
        "\\ ",
        "\\$",
        "\\;",
        "\\n",
        "\\\n",
        "$(echo e f)",
        "\"`echo g`\"",
        " ",
        " ",
        " ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut command = || {
        format!(
            "show {}",
            (0..random.usize(1..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>()
        )
    };
    let commands: Vec<String> = (0..2000).map(|_| command() + " z").collect();
    let empty = tempfile::tempdir().unwrap();
    let script = tempfile::NamedTempFile::new().unwrap();
    fs::write(&script, format!("v='m n'; show() {{ printf '<%s>' \"$@\"; echo; }}\n{}", commands.join("\n")))
        .unwrap();
    let printed =
        std::process::Command::new("bash").arg(script.path()).current_dir(&empty).output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(printed.lines().count(), commands.len());

    let (mut wrong, mut unknown) = (Vec::new(), 0);
    for (command, expected) in commands.iter().zip(printed.lines()) {
        let script = Script::parse(&format!("v='m n'; {command}"), empty.path(), empty.path());
        let Some(Step::Run(show)) = script.steps.last() else { panic!("{command}") };
        let ours: Option<String> =
            show.args.iter().map(|word| Some(format!("<{}>", word.known()?))).collect();
        match ours.filter(|_| script.reading == Reading::Whole) {
            Some(ours) if ours != expected => wrong.push(format!("{command:?}: {ours} for {expected}")),
            Some(_) => {}
            None => unknown += 1,
        }
    }
    assert!(wrong.is_empty() && unknown < 100, "{unknown} unknown, and:\n{}", wrong.join("\n"));
}
