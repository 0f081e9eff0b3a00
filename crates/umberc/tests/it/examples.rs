//! Each example opens with the commands that compile it. They must work as written, and in silence.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn each_example_compiles_as_its_comment_says() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("examples")).unwrap();
    let mut count = 0;
    let entries = fs::read_dir(examples).unwrap().map(Result::unwrap);
    for entry in entries.filter(|entry| entry.path().is_file()) {
        let source = fs::read_to_string(entry.path()).unwrap();
        fs::write(
            root.path().join("examples").join(entry.file_name()),
            &source,
        )
        .unwrap();
        let commands: Vec<&str> = source
            .lines()
            .filter_map(|line| line.strip_prefix("//     umber "))
            .collect();
        assert!(
            !commands.is_empty(),
            "{:?} names no command",
            entry.file_name()
        );
        for command in commands {
            check(root.path(), command);
            count += 1;
        }
    }
    assert!(count > 0, "there are no examples");
}

/// The last argument names the output.
fn check(root: &Path, command: &str) {
    let mut arguments: Vec<&str> = command.split_whitespace().collect();
    // A build without optimization draws slowly.
    if let Some(option) = arguments.iter().position(|&argument| argument == "--size") {
        arguments[option + 1] = "16x9";
    }
    let output = Command::new(env!("CARGO_BIN_EXE_umber"))
        .args(&arguments)
        .current_dir(root)
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && messages.is_empty(),
        "umber {command}\n{messages}"
    );
    let environment = arguments
        .iter()
        .find_map(|argument| argument.strip_prefix("-fspv-target-env="));
    let module = fs::read(root.join(arguments[arguments.len() - 1])).unwrap();
    match arguments[0] {
        "run" => assert!(module.starts_with(b"\x89PNG")),
        _ => umber_testkit::validate(&module, environment.unwrap_or("vulkan1.3")),
    }
}
