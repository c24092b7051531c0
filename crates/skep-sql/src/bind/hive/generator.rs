//! Generators, like `explode`, which make rows of each row: in a LATERAL VIEW, in a select list or in FROM.
//!
//! Each is an opaque leaf on the right of an `Apply`, so that the other columns and their filters pass it by.

use std::sync::Arc;

use skep_plan::{ColumnSet, DataType, Expr, Opaque, OpaqueForm, OutputColumn, Relation, ScalarOp};
use sqlparser::ast::{self, FunctionArg, FunctionArguments, Ident, TableAlias};
use sqlparser::tokenizer::Span;

use crate::bind::Binder;
use crate::bind::block::{Block, Clause, Item};
use crate::bind::call::argument;
use crate::bind::from::Source;
use crate::bind::scope::{NamedTable, Scope};
use crate::bind::star::star;
use crate::bind::subquery::{Subquery, SubqueryKind, generate};
use crate::error::{Fault, Outcome, refuse};
use crate::path::Path;
use crate::type_name::element_type;

/// Whether a lower-case name is that of a built-in generator.
pub(in crate::bind) fn is_generator(name: &str) -> bool {
    let plain = name.strip_suffix("_outer").unwrap_or(name);
    ["explode", "inline", "json_tuple", "parse_url_tuple", "posexplode", "stack"].contains(&plain)
}

/// A call of a generator, and the names that are listed for its columns.
struct Written<'a> {
    path: Path,
    args: &'a [FunctionArg],
    names: Vec<&'a Ident>,
}

impl<'a> Binder<'a> {
    /// `left LATERAL VIEW [OUTER] generator`.
    pub(in crate::bind) fn lateral_view(
        &mut self,
        left: Source,
        view: &'a ast::TableFactor,
        outer: bool,
    ) -> Outcome<Source> {
        let ast::TableFactor::Function { name, args, alias, .. } = view else {
            return Err(Fault::unsupported("APPLY", Span::empty()));
        };
        let written = Written { path: Path::of(name)?, args, names: listed(alias.as_ref()) };
        let block = Block::new(left.scope, ColumnSet::new(), Clause::Generator);
        let ((generator, columns), block) = self.within(block, |binder| binder.generator(&written, outer))?;
        let mut scope = block.scope;
        scope.append(named(columns, alias.as_ref()), &ColumnSet::new());
        Ok(Source { relation: generate(left.relation, generator), scope, order: Vec::new() })
    }

    /// A generator that is called as a table function.
    pub(in crate::bind) fn generated_table(
        &mut self,
        path: Path,
        args: &'a [FunctionArg],
        alias: Option<&'a TableAlias>,
    ) -> Outcome<Source> {
        let written = Written { path, args, names: listed(alias) };
        let block = Block::new(Scope::default(), ColumnSet::new(), Clause::Generator);
        let ((generator, columns), _) = self.within(block, |binder| binder.generator(&written, false))?;
        Ok(Source { relation: Relation::new(generator, []), scope: named(columns, alias), order: Vec::new() })
    }

    /// The items that `expr AS (names)` stands for, if it calls a generator. Only a generator can have several names.
    pub(in crate::bind) fn generated_items(
        &mut self,
        expr: &'a ast::Expr,
        names: &'a [Ident],
    ) -> Outcome<Option<Vec<Item<'a>>>> {
        let ast::Expr::Function(ast::Function { name, args: FunctionArguments::List(list), over: None, .. }) = expr
        else {
            return Ok(None);
        };
        let written = Written { path: Path::of(name)?, args: &list.args, names: names.iter().collect() };
        let at = written.path.at;
        if names.len() < 2 && !is_generator(&written.path.name.to_ascii_lowercase()) {
            return Ok(None);
        }
        refuse(&[(!self.block.generated.is_empty(), "a second generator in a select list")], at)?;
        let ((generator, columns), subqueries) = self.beneath(Clause::Select, |it| it.generator(&written, false))?;
        let (column, guard) = (columns[0].column, Expr::boolean(true));
        self.block.generated = subqueries;
        self.block.generated.push(Subquery { column, kind: SubqueryKind::Generator(generator), guard, at });
        Ok(Some(star(&columns, at).collect()))
    }

    fn generator(&mut self, written: &Written<'a>, outer: bool) -> Outcome<(Opaque, Vec<OutputColumn>)> {
        let Written { path, args, names } = written;
        let name = path.to_string().to_ascii_lowercase();
        let bind = |arg| argument(arg, path.at).and_then(|(name, value)| self.argument(name, value));
        let arguments = args.iter().map(bind).collect::<Outcome<Vec<_>>>()?;
        let mut shape = shape(&name, &arguments).filter(|shape| names.is_empty() || shape.len() == names.len());
        if !names.is_empty() {
            let types = shape.into_iter().flatten().map(|(_, ty)| ty).chain(std::iter::repeat(DataType::Unknown));
            shape = Some(names.iter().map(|name| name.value.as_str().into()).zip(types).collect());
        }
        let unknown = || Fault::new(format!("the columns of `{name}` are not known here; name them all"), path.at);
        let define = |(name, ty): (Arc<str>, _)| OutputColumn { column: self.ids.column(name.clone(), ty), name };
        let output: Vec<_> = shape.ok_or_else(unknown)?.into_iter().map(define).collect();
        let (form, columns) = (OpaqueForm::Generator { outer }, output.iter().map(|named| named.column).collect());
        Ok((Opaque { instance: self.ids.instance(), name: name.into(), form, arguments, columns }, output))
    }
}

/// The names and types of a generator's columns, where they follow from its arguments.
fn shape(generator: &str, args: &[Expr]) -> Option<Vec<(Arc<str>, DataType)>> {
    let elements = |collection: &Expr| match (collection.ty(), collection.op()) {
        (DataType::Opaque(ty), _) if ty.to_ascii_uppercase().starts_with("MAP") => {
            Some(vec![("key".into(), DataType::Unknown), ("value".into(), DataType::Unknown)])
        }
        (DataType::Opaque(ty), _) => Some(vec![("col".into(), element_type(ty))]),
        (_, ScalarOp::Call { function, .. }) if ["array", "sequence", "split"].contains(&function.name()) => {
            Some(vec![("col".into(), DataType::Unknown)])
        }
        _ => None,
    };
    match (generator.strip_suffix("_outer").unwrap_or(generator), args) {
        ("explode", [collection]) => elements(collection),
        ("posexplode", [collection]) => Some([vec![("pos".into(), DataType::Int)], elements(collection)?].concat()),
        ("json_tuple" | "parse_url_tuple", [_, fields @ ..]) if !fields.is_empty() => {
            Some((0..fields.len()).map(|position| (format!("c{position}").into(), DataType::Text)).collect())
        }
        _ => None,
    }
}

fn listed(alias: Option<&TableAlias>) -> Vec<&Ident> {
    alias.iter().flat_map(|alias| &alias.columns).map(|column| &column.name).collect()
}

fn named(columns: Vec<OutputColumn>, alias: Option<&TableAlias>) -> Scope {
    let table = NamedTable::unnamed(columns);
    let name = alias.map_or(table.name.clone(), |alias| alias.name.value.as_str().into());
    Scope::verbatim(NamedTable { name, ..table })
}
