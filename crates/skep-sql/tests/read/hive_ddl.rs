//! Catalogs from Hive's and Spark's DDL, and their scripts split into statements.

use rstest::rstest;
use skep_plan::{Catalog, DataType, Dialect};
use skep_sql::{CatalogReader, Error, Keys, statements_in};

use crate::ddl::describe;
use crate::refusals::check;

fn read(ddl: &str, keys: Keys) -> Result<Catalog, Error> {
    let mut catalog = Catalog::new();
    CatalogReader::new(Dialect::Hive).trusting(keys).extend(&mut catalog, ddl).map(|()| catalog)
}

#[rstest]
#[case(
    r"CREATE EXTERNAL TABLE `dw.t`(`a` int COMMENT 'it\'s; a', `b` map<string,array<struct<x:int,y:decimal(9,2)>>>)
      COMMENT 'x' PARTITIONED BY (`ds` string COMMENT 'day') CLUSTERED BY (a) SORTED BY (a ASC, b DESC) INTO 8 BUCKETS
      SKEWED BY (a) ON (1, 2) STORED AS DIRECTORIES ROW FORMAT SERDE 'x' WITH SERDEPROPERTIES ('field.delim'='\;')
      STORED AS INPUTFORMAT 'i' OUTPUTFORMAT 'o' LOCATION 'hdfs://x/*' TBLPROPERTIES ('k'='v')",
    "a b ds by [2] 8 on [0] sorted [0]"
)]
#[case(
    "CREATE TABLE spark_catalog.dw.t (ds STRING, a INT PRIMARY KEY, b INT) USING parquet OPTIONS (x 'y')
     PARTITIONED BY (ds) CLUSTERED BY (b) INTO 4 BUCKETS",
    "a! b ds key(a) by [2] 4 on [1] sorted []"
)]
#[case("CREATE TABLE t (ds STRING, at TIMESTAMP) USING iceberg PARTITIONED BY (ds, days(at))", "ds at by [0]")]
#[case(r"CREATE TABLE t (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' NULL DEFINED AS ''", "a by []")]
#[case("CREATE TABLE s (a INT) PARTITIONED BY (ds DATE); CREATE TABLE t LIKE s STORED AS ORC", "a ds by [1]")]
#[case("CREATE TABLE t (a INT) PARTITIONED BY (ds DATE); ALTER TABLE t ADD COLUMNS (b INT)", "a b ds by [2]")]
#[case("CREATE TABLE t (a INT, b INT) PARTITIONED BY (ds DATE); ALTER TABLE t DROP COLUMN a", "b ds by [1]")]
#[case("CREATE TABLE t (a INT); ALTER TABLE t UPDATE STATISTICS FOR COLUMN a SET ('numDVs'='3')", "a by []")]
fn layouts(#[case] ddl: &str, #[case] expected: &str) {
    let catalog = read(ddl, Keys::Declared).unwrap();
    let table = &catalog.tables_named("t")[0];
    let buckets = table.layout.buckets.as_ref();
    let buckets = buckets.map(|it| format!(" {} on {:?} sorted {:?}", it.count, it.columns, it.sorted_by));
    let found = format!("{} by {:?}{}", describe(table), table.layout.partitioned_by, buckets.unwrap_or_default());
    assert_eq!(found, expected);
}

#[rstest]
#[case("(a INT, PRIMARY KEY (a))", "a! key(a)", "a! key(a)")]
#[case("(a INT, PRIMARY KEY (a) DISABLE NOVALIDATE RELY)", "a! key(a)", "a! key(a)")]
#[case("(a INT, PRIMARY KEY (a) NOT ENFORCED RELY)", "a! key(a)", "a! key(a)")]
#[case("(a INT, PRIMARY KEY (a) DISABLE NOVALIDATE)", "a", "a! key(a)")]
#[case("(a INT CONSTRAINT u UNIQUE DISABLE NOVALIDATE NORELY)", "a", "a key(a)")]
#[case("(a INT NOT NULL ENABLE, b INT NOT NULL DISABLE)", "a! b", "a! b!")]
#[case(
    "(a INT); ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES p(k) DISABLE NOVALIDATE",
    "a",
    "a a->dw.p(k)"
)]
fn keys_count_if_relied_on_or_trusted(#[case] rest: &str, #[case] declared: &str, #[case] all: &str) {
    let ddl = format!("CREATE TABLE other.p (k INT); USE dw; CREATE TABLE p (k INT); CREATE TABLE t {rest}");
    let described = [Keys::Declared, Keys::All].map(|keys| describe(&read(&ddl, keys).unwrap().tables_named("t")[0]));
    assert_eq!(described, [declared, all]);
}

#[rstest]
#[case("string", DataType::Text)]
#[case("decimal", DataType::Decimal { precision: 10, scale: 0 })]
#[case("timestamp_ntz", DataType::Opaque("TIMESTAMP_NTZ".into()))]
#[case("char(3)", DataType::Opaque("CHAR(3)".into()))]
#[case("uniontype<int,string>", DataType::Opaque("uniontype<int,string>".into()))]
fn types(#[case] name: &str, #[case] expected: DataType) {
    let catalog = read(&format!("CREATE TABLE t (a {name})"), Keys::Declared).unwrap();
    assert_eq!(catalog.tables_named("t")[0].columns[0].ty, expected);
}

#[rstest]
#[case("CREATE TABLE t (day INT) USING orc PARTITIONED BY («dy»)", "unknown column `dy`; did you mean `day`?")]
#[case("CREATE TABLE t («a», b INT)", "the column `a` needs a type")]
fn refusals(#[case] marked: &str, #[case] message: &str) {
    check(marked, message, |ddl| read(ddl, Keys::Declared));
}

#[rstest]
#[case(r#"SELECT 'a\';', "b\";", `c;\`; SELECT r'\'"#, &[r#"SELECT 'a\';', "b\";", `c;\`"#, r"SELECT r'\'"])]
#[case(r"SET x=a\;b; SET y=/a/* -- it's
; SELECT ${a}$b$;x", &[r"SET x=a\;b", "SET y=/a/*", "SELECT ${a}$b$", "x"])]
#[case("dfs -rm /a/*; !ls --all;\n!set force on\nSELECT 1", &["dfs -rm /a/*", "!ls --all", "!set force on", "SELECT 1"])]
fn scripts_split_by_the_rules_of_the_shell(#[case] script: &str, #[case] expected: &[&str]) {
    assert_eq!(statements_in(script, Dialect::Spark).map(|it| it.text()).collect::<Vec<_>>(), expected);
}
