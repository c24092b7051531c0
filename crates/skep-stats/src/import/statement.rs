//! The statements among the output: echoed commands, `SHOW CREATE TABLE`'s result, and `UPDATE STATISTICS`.

use super::finding::{Column, Fact, Partition, Size, amount};
use super::line::Line;
use super::name::Name;
use super::parameters::Parameters;
use super::token::{Cursor, Token, tokens};

/// The words that start a statement of interest.
const OPENINGS: [&str; 5] = ["alter", "create", "desc", "describe", "use"];

/// The words with which a line goes on with a statement that has no `;`.
const CLAUSES: &str = "as clustered column comment for into location options outputformat partition partitioned row set \
    skewed sorted statistics stored tblproperties update using with";

pub(super) enum Statement {
    Use(String),
    /// The output that follows is about this table or partition.
    Describe(Name, Partition),
    States(Name, Partition, Vec<Fact>),
}

/// Takes the lines of the statements that start on the first line, if any do.
pub(super) fn text(lines: &mut &[Line]) -> Option<String> {
    let opening = |line: &Line| line.text.split_whitespace().next().unwrap_or_default().to_lowercase();
    let first = lines.first().filter(|line| OPENINGS.contains(&&*opening(line)) && !line.is_column())?;
    let is_one_line = !matches!(&*opening(first), "alter" | "create");
    let (mut text, mut depth) = (String::new(), 0);
    while let Some(line) = lines.split_off_first() {
        text = text + line.text + "\n";
        let tokens = tokens(line.text);
        let count = |symbol| tokens.iter().filter(|token| **token == Token::Symbol(symbol)).count() as isize;
        depth += count('(') - count(')');
        let continues = |next: &Line| {
            let word = opening(next);
            let word = word.split('(').next().unwrap_or_default();
            !OPENINGS.contains(&word)
                && (next.text.starts_with([' ', '\t', '(']) || CLAUSES.split(' ').any(|clause| clause == word))
        };
        if is_one_line
            || tokens.last() == Some(&Token::Symbol(';'))
            || depth <= 0 && !lines.first().is_some_and(continues)
        {
            break;
        }
    }
    Some(text)
}

/// The statements of interest in a text.
pub(super) fn parse(text: &str) -> Result<Vec<Statement>, String> {
    let tokens = tokens(text);
    let statements = tokens.split(|token| *token == Token::Symbol(';')).map(|tokens| {
        let mut cursor = Cursor(tokens);
        if cursor.eat(&["use"]) {
            Ok(cursor.word().map(|database| Statement::Use(Name::parse(database).table)))
        } else if cursor.eat(&["desc", "describe"]) {
            Ok(describe(cursor))
        } else if cursor.eat(&["create"]) {
            Ok(create(cursor, text))
        } else if cursor.eat(&["alter"]) && cursor.eat(&["table"]) && { cursor }.seek("statistics") {
            update(cursor).map(Some)
        } else {
            Ok(None)
        }
    });
    statements.filter_map(Result::transpose).collect()
}

fn describe(mut cursor: Cursor) -> Option<Statement> {
    cursor.skip(&["table", "formatted", "extended"]);
    let table = Name::parse(cursor.word()?);
    let partition = if cursor.seek("partition") { partition(&mut cursor)? } else { Partition::new() };
    Some(Statement::Describe(table, partition))
}

fn create(mut cursor: Cursor, text: &str) -> Option<Statement> {
    cursor.skip(&["external", "managed", "transactional"]);
    cursor.eat(&["table"]).then_some(())?;
    cursor.skip(&["if", "not", "exists"]);
    let table = Name::parse(cursor.word()?);
    cursor.0.first().filter(|next| **next == Token::Symbol('('))?;
    let mut parameters = Parameters::default();
    if cursor.seek("tblproperties") {
        cursor.pairs().iter().flatten().for_each(|(key, value)| parameters.set(key, value));
    }
    // `SHOW CREATE TABLE` leaves out whether the figures are current.
    let size = Size { is_stale: false, ..parameters.size() };
    let statement = Fact::Statement(text.trim().trim_end_matches(';').to_owned());
    Some(Statement::States(table, Partition::new(), vec![statement, Fact::Size(size)]))
}

/// `t [PARTITION (..)] UPDATE STATISTICS [FOR COLUMN c] SET (..)`
fn update(mut cursor: Cursor) -> Result<Statement, String> {
    let malformed = || "expected ALTER TABLE t UPDATE STATISTICS [FOR COLUMN c] SET ('key'='value', ..)".to_owned();
    let table = Name::parse(cursor.word().ok_or_else(malformed)?);
    let partition = if cursor.eat(&["partition"]) { partition(&mut cursor).ok_or_else(malformed)? } else { Vec::new() };
    cursor.skip(&["update", "statistics"]);
    let column = if cursor.eat(&["for"]) && cursor.eat(&["column"]) { cursor.word() } else { None };
    let pairs = cursor.eat(&["set"]).then(|| cursor.pairs()).flatten().ok_or_else(malformed)?;
    let (mut figures, mut size) = (Column::default(), Size::default());
    figures.set("col_name", column.unwrap_or_default());
    for (key, value) in &pairs {
        let is_known = match (column, &**key) {
            (Some(_), _) => figures.set(key, value),
            (None, "numRows") => {
                size.rows = amount(value);
                true
            }
            (None, _) => key == "rawDataSize",
        };
        if !is_known {
            return Err(format!("`{key}` is no statistic of a {}", if column.is_some() { "column" } else { "table" }));
        }
        if !matches!(&**key, "lowValue" | "highValue") && value.trim().parse::<f64>().is_err() {
            return Err(format!("`{key}` is `{value}`, which is no number"));
        }
    }
    let fact = if column.is_some() { Fact::Column(figures) } else { Fact::Size(size) };
    Ok(Statement::States(table, partition, vec![fact]))
}

fn partition(cursor: &mut Cursor) -> Option<Partition> {
    Some(cursor.pairs()?.into_iter().map(|(column, value)| (column.to_lowercase(), value)).collect())
}
