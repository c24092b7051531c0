use std::path::Path;

const HEAD: &str = "| Rule | Kind | What it does |\n|---|---|---|\n";

/// `SKEP_BLESS=1` rewrites the table.
#[test]
fn the_rule_reference_lists_the_built_in_rules() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(HEAD).unwrap();
    let (documented, after) = rest.split_at(rest.find("\n\n").map_or(rest.len(), |end| end + 1));
    let row = |rule: &skep::Rule| format!("| `{}` | {} | {} |\n", rule.name(), rule.kind(), rule.summary());
    let actual: String = skep::Optimizer::new().rules().map(row).collect();
    if std::env::var_os("SKEP_BLESS").is_some() {
        return std::fs::write(path, format!("{before}{HEAD}{actual}{after}")).unwrap();
    }
    assert_eq!(documented, actual, "run `just golden` to bring docs/rules.md up to date");
}
