# List the recipes.
_default:
    @just --list

# Run every test.
test *args:
    cargo test --workspace {{ args }}

# Check formatting, clippy's lints and the documentation.
lint:
    .ci/run lint

# Rewrite the expected plans of the golden files.
golden:
    SKEP_BLESS=1 cargo test -p skep-check --test golden

# Run all that CI runs.
ci:
    .ci/run
