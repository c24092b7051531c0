//! Whole Hive and Spark scripts.

use rstest::rstest;

use crate::{Folder, Run};

const CATALOG: &str = "USE dw;
    CREATE TABLE sale (shop INT, buyer INT, total INT) PARTITIONED BY (ds STRING);
    CREATE TABLE buyer (id INT, name STRING);
    CREATE TABLE shop (id INT, city STRING, PRIMARY KEY (id) DISABLE NOVALIDATE);
    CREATE TABLE other.lone (a INT)";

const STATISTICS: &str = r#"{"version": 1, "tables": {"shop": {"rows": 50}, "buyer": {"rows": 9e7}, "sale": {"rows": 1e9,
    "columns": {"buyer": {"distinct": 9e7, "nulls": 3e8, "common": [[7, 2e8]]},
                "ds": {"distinct": 2, "nulls": 0, "common": [["mon", 1000], ["tue", 999999000]]}}}}}"#;

const JOIN: &str = "SELECT s.total FROM shop p, sale s WHERE p.id = s.shop AND s.ds = '${day}'";

fn optimize(flags: &str, script: &str) -> Run {
    Folder::new()
        .with("schema.sql", CATALOG)
        .with("stats.json", STATISTICS)
        .optimize(&format!("--stats stats.json {flags}"), script)
}

fn spark(script: &str) -> Run {
    optimize("--engine spark --format sql --define day=tue --define db=dw --define n=1", script)
}

#[test]
fn what_is_not_improved_is_copied_byte_for_byte() {
    let script = "-- it's a job\nADD JAR /lib/*.jar ;\n!echo --done\nSET a=b\\;c;\n\nselect  name from buyer; /* ; */\n\
                  INSERT INTO buyer VALUES (1, 'a\\';');\nFROM buyer INSERT INTO a SELECT id INSERT INTO b SELECT id;\n";
    let run = spark(script);
    assert_eq!((run.status, &*run.stdout), (0, script), "{}", run.stderr);
}

#[rstest]
#[case("SELECT '${day}' AS a, nme FROM buyer", "unknown column `nme`")]
#[case("SELECT id FROM buyer WHERE ${n}", "`${n}` may stand for more than one value")]
#[case("SELECT id FROM buyer WHERE id IN (${n})", "`${n}` may stand for more than one value")]
#[case("SELECT count(*) FROM buyer GROUP BY ${n}", "`${n}` may stand for more than one value")]
#[case("SELECT id FROM ${where}.buyer", "`${where}` has no value")]
#[case("SELECT '${day}'", "give it an alias")]
#[case("USE dw; SELECT a FROM lone", "unknown table `lone` in the current database")]
#[case("USE dw; DROP TABLE buyer; SELECT id FROM buyer", "unknown table `buyer`")]
#[case("CREATE TEMPORARY VIEW buyer AS SELECT 1 AS a; SELECT name FROM buyer", "unknown column `name`")]
#[case("SET spark.sql.caseSensitive=true; SELECT 1", "`spark.sql.casesensitive`, set on line 1, may change")]
#[case("SET spark.sql.ansi.enabled=${n}; SELECT 1", "`spark.sql.ansi.enabled`, set on line 1, may change")]
#[case("source other.sql; SELECT 1", "the statement on line 1 may change")]
fn what_cannot_be_read_is_copied_with_a_warning(#[case] script: &str, #[case] warning: &str) {
    let run = spark(script);
    assert_eq!((run.status, run.stdout), (1, format!("{script};\n")));
    assert!(run.stderr.contains(warning), "{}", run.stderr);
}

#[test]
fn a_rewritten_statement_keeps_its_variables_and_comments() {
    let run = spark(
        "INSERT OVERWRITE TABLE t_${day} PARTITION (ds='${day}') SELECT s.total -- gross\n\
         FROM ${db}.shop p, sale s WHERE p.id = s.shop AND s.ds = '${day}' AND '${day}' = 'tue' AND s.total > ${n} + 1;",
    );
    let head = "-- gross\nINSERT OVERWRITE TABLE t_${day} PARTITION (ds='${day}')\n";
    assert!(run.stdout.starts_with(head), "{}{}", run.stdout, run.stderr);
    for kept in ["BROADCAST(p)", "${db}.shop", "s.ds = '${day}'", "'tue'", "${n} + 1"] {
        assert!(run.stdout.contains(kept), "{kept} in {}", run.stdout);
    }
}

#[rstest]
#[case("--define day=mon", "", 1000.0)]
#[case("--define day=mon", "SET hivevar:day=tue;", 999_999_000.0)]
#[case("", "", 5e8)]
fn estimates_see_a_variable_and_follow_a_table(#[case] flags: &str, #[case] before: &str, #[case] rows: f64) {
    let script = "USE dw; CREATE TABLE a AS SELECT total FROM sale WHERE ds = '${day}';
        ALTER TABLE a RENAME TO b; SELECT * FROM dw.b";
    let records = optimize(&format!("--engine hive --format json {flags}"), &format!("{before}{script}")).records();
    assert_eq!(records[1]["plan"]["rows"].as_f64().unwrap().round(), rows);
}

#[rstest]
#[case("SET spark.sql.ansi.enabled=false", "SELECT 1 / 0 AS a", "NULL")]
#[case("CREATE TEMPORARY FUNCTION abs AS 'my.Abs'", "SELECT abs(-1) AS a", "abs(-1)")]
fn a_statement_changes_what_later_ones_mean(#[case] before: &str, #[case] query: &str, #[case] mark: &str) {
    let has_mark = |script: &str| optimize("--engine spark --format json", script).stdout.contains(mark);
    assert_eq!([has_mark(query), has_mark(&format!("{before}; {query}"))], [false, true]);
}

#[test]
fn settings_for_hive_hold_for_one_statement() {
    let run = optimize("--engine hive --format sql", &format!("SET hive.cbo.enable=false;\n{JOIN};\n"));
    let settings: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with("SET")).collect();
    let expected = ["hive.cbo.enable=false", "hive.ignore.mapjoin.hint=false", "hive.ignore.mapjoin.hint=true"];
    assert_eq!(settings, expected.map(|setting| format!("SET {setting};")));
}

#[test]
fn keys_are_trusted_on_request() {
    let query = "SELECT s.total FROM sale s LEFT JOIN shop p ON p.id = s.shop";
    let drops_join =
        |flag| optimize(&format!("--engine hive --format sql {flag}"), query).stderr.contains("no longer reads p");
    assert_eq!(["", "--trust-keys"].map(drops_join), [false, true]);
}

#[test]
fn slow_spots_are_named_by_line() {
    let run = spark("SELECT s.total, b.name\nFROM sale s\nLEFT JOIN buyer b ON b.id = s.buyer");
    let warnings = [
        "<stdin>:2: every partition of `sale` is read: nothing restricts `ds`",
        "<stdin>:2: the join key `sale.buyer` is 7 in 20% of the rows",
        "<stdin>:2: the join key `sale.buyer` is NULL in 30% of the rows",
    ];
    assert!(run.status == 0 && warnings.iter().all(|warning| run.stderr.contains(warning)), "{}", run.stderr);
    assert!(!spark(JOIN).stderr.contains("warning"));
}

#[rstest]
fn the_nightly_script_comes_out_whole(#[values("spark", "spark-legacy")] engine: &str) {
    let script = include_str!("../../../../fixtures/nightly/nightly.sql");
    let folder = Folder::new()
        .with("schema.sql", include_str!("../../../../fixtures/nightly/catalog.sql"))
        .with("stats.json", include_str!("../../../../fixtures/nightly/stats.json"));
    let defined = "--define day=2031-07-09 --define since=2031-07-08 --define mart=planned";
    let Run { status, stdout, stderr } =
        folder.optimize(&format!("--stats stats.json --engine {engine} --format sql {defined}"), script);
    assert_eq!(status, 0, "{stderr}");
    let is_no_query =
        |line: &&str| ["--", "SET", "USE", "DROP", "ALTER", "ANALYZE"].iter().any(|it| line.starts_with(it));
    assert!(script.lines().filter(is_no_query).all(|line| stdout.contains(line)));
    assert!(
        stdout.contains("-- before refunds; see step 4") && !stdout.contains("2031") && !stdout.contains("planned")
    );
    for line in [
        ":33: rewritten",
        ":93: the join key `stg_sales.customer_id` is NULL in 25%",
        ":165: every partition of `refunds`",
        ":179: copied: a multi-insert",
    ] {
        assert!(stderr.contains(line), "{line} in {stderr}");
    }
}

#[rstest]
#[case::no_variable_is_made("concat('$', '{n}', ';')", r"'\u0024{n}\u003B'")]
#[case::no_comment_is_made("- ${n}", "- ${n}")]
fn a_printed_value_means_the_same_to_the_shell(#[case] value: &str, #[case] printed: &str) {
    let run = spark(&JOIN.replace("s.total", &format!("{value} AS v")));
    assert!(run.stdout.contains("BROADCAST") && run.stdout.contains(printed), "{}", run.stdout);
}

#[rstest]
#[case("true", true)]
#[case("rand() < 0.5", false)]
fn only_a_steady_view_may_be_read_once_more(#[case] test: &str, #[case] may_repeat: bool) {
    let view = format!("CREATE TEMPORARY VIEW v AS SELECT id FROM shop WHERE {test}");
    let run = spark(&format!("{view}; SELECT (SELECT max(b.id) FROM buyer b WHERE b.id < v.id) AS m FROM v"));
    let query = run.stdout.split(';').nth(1).unwrap();
    assert_eq!(query.matches("FROM v").count() > 1, may_repeat, "{query}");
}

#[test]
fn a_setting_is_restored_as_it_was_written_and_hives_comments_do_not_nest() {
    let script = format!("/* a /* b */ SET hive.cbo.enable=${{c}}; {JOIN}");
    let run = optimize("--engine hive --format sql --define day=tue --define c=true", &script);
    assert_eq!(run.stdout.matches("SET hive.cbo.enable=${c}").count(), 2, "{}{}", run.stdout, run.stderr);
}
