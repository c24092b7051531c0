//! What skep has no model of, written back as it was read.

use skep_plan::{ColumnSet, Definition, Expr, JoinKind, Opaque, OpaqueForm, Relation, SetOp, Syntax};

use super::block::{Block, mentions};
use super::doc::{Doc, text};
use super::expr::{Precedence, Sql};
use super::spelling::Feature;
use super::{PrintError, Printer, Result};

impl Printer {
    pub(super) fn opaque(&mut self, opaque: &Opaque, inputs: &[Relation]) -> Result<Block> {
        let Opaque { name, arguments, columns, .. } = opaque;
        let inexpressible = || PrintError::Inexpressible(format!("the operator `{name}`, which has inputs,"));
        match (opaque.form, inputs) {
            (OpaqueForm::Call, []) if !self.spelling.has(Feature::TableFunction) => {
                self.view(Block::default(), &JoinKind::Inner, opaque)
            }
            (OpaqueForm::Call, []) => self.table_function(opaque, ""),
            (OpaqueForm::CallWithOrdinality, []) => self.table_function(opaque, " WITH ORDINALITY"),
            (OpaqueForm::Generator { .. }, []) => self.generator(opaque),
            (form, [input]) if form.passes_columns() => self.passing(opaque, input),
            (OpaqueForm::SelectList, [input]) => {
                let block = self.relation(input, &mentions(arguments).collect())?;
                // An item that turns out to be an aggregate must find plain columns beneath it.
                let is_computed = block.columns.values().any(|value| !block.owns(value));
                let block = self.seal_if(is_computed, block)?;
                let define = |(column, expr): (&_, &Expr)| Definition { column: *column, expr: expr.clone() };
                self.compute(block, &ColumnSet::new(), &columns.iter().zip(arguments).map(define).collect::<Vec<_>>())
            }
            (OpaqueForm::SetOp { kind, all }, [_, _, ..]) if !columns.is_empty() => {
                let read: Vec<_> =
                    arguments.iter().map(Expr::as_column).collect::<Option<_>>().ok_or_else(inexpressible)?;
                let branches = read.chunks(columns.len()).map(<[_]>::to_vec).collect();
                let set = SetOp { kind, all, columns: columns.clone(), branches };
                self.set_operation(&set, inputs, &columns.iter().copied().collect())
            }
            _ => Err(inexpressible()),
        }
    }

    fn table_function(&mut self, opaque: &Opaque, suffix: &str) -> Result<Block> {
        let call = text![self.table_call(&Block::default(), opaque)?, suffix];
        Ok(self.renamed_table(call, &opaque.name, opaque.columns.iter().copied()))
    }

    /// The call of a table function, whose arguments may read the block's columns.
    pub(super) fn table_call(&self, block: &Block, opaque: &Opaque) -> Result<Doc> {
        let arguments = opaque.arguments.iter().map(|argument| self.resolve(block, argument));
        let arguments = self.exprs(&arguments.collect::<Result<Vec<_>>>()?)?;
        Ok(text![self.spelling.function(&opaque.name), Doc::list(arguments).enclosed()])
    }

    /// A template with its holes filled. An argument stands bare only at the end of the text or of a bracket.
    pub(super) fn template(&self, template: &str, args: &[Expr]) -> Result<Sql> {
        let mut pieces = template.split(Syntax::HOLE);
        let mut parts: Vec<Doc> = pieces.next().map(Doc::from).into_iter().collect();
        for (arg, piece) in args.iter().zip(pieces) {
            let is_delimited = piece.is_empty() || piece.starts_with([')', ']']);
            parts.push(if is_delimited { self.expr(arg)? } else { self.sql(arg)?.above(Precedence::Sign) });
            parts.push(piece.into());
        }
        Ok(Sql::primary(Doc::sequence(parts)))
    }
}
